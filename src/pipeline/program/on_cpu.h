// Runs a program without a GPU, with the stand-in for CUDA's runtime preloaded into each of its processes.
#pragma once

#include "pipeline/program/profile_program.h"

namespace coalcheck::pipeline {

// As profile_program, for a command that is already compiled.
Report run_on_cpu(const std::vector<std::string>& command, const ProgramSettings& settings);

}  // namespace coalcheck::pipeline
