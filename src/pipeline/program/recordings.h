// `run --record`: turns the snapshots that a program left into recordings.
#pragma once

#include "capture/program/program_code.h"
#include "types/result.h"

namespace coalcheck::pipeline {

// Creates the folder if need be. Throws BadInput unless recordings can be written there.
void prepare_for_recordings(const std::filesystem::path& folder);

// Saves a launch of each result, and adds notes on what was and wasn't saved.
void save_recordings(Report& report, capture::ProgramCode& code, const std::filesystem::path& folder);

}  // namespace coalcheck::pipeline
