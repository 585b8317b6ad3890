// Runs two versions of a program, and compares what they read back from the GPU and how long their kernels
// take.
//
// The CPU finds hazards, writers and the types of values, so it runs both unless a GPU shows that this would
// take too long. Each program runs several times.
#pragma once

#include <array>

#include "capture/settings.h"
#include "compare/outputs.h"
#include "types/result.h"

namespace coalcheck::pipeline {

// Each of the `commands` is a .cu file and nvcc's flags, then "--" and the program's arguments.
Report compare_programs(const std::array<std::vector<std::string>, 2>& commands, capture::Settings settings,
                        compare::Tolerance tolerance);

}  // namespace coalcheck::pipeline
