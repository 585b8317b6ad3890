// What the commands that launch kernels themselves share: patterns, `kernel` and `check`.
#pragma once

#include "cli/command.h"
#include "cli/terminal.h"
#include "pipeline/analyse.h"

namespace coalcheck::cli {

// --via, --arch, --device, --quick, --time, --exact, --max-steps and --timeout.
std::vector<Option> analysis_options(capture::Settings& settings);

// --sweep and --data.
std::vector<Option> input_options(std::vector<std::string>& sweeps, std::vector<std::string>& data);

// `settings`, with the points that are done shown on `progress`, which must outlive the analysis.
capture::Settings with_progress(capture::Settings settings, Progress& progress);

}  // namespace coalcheck::cli
