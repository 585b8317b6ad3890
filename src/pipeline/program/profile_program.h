// Runs a program once with a library injected or preloaded, and reports on the kernels that it launched.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "inject/journal/options.h"
#include "types/result.h"

namespace coalcheck::pipeline {

struct ProgramSettings {
  std::optional<Via> via;  // Unset: `auto`.
  inject::Selection selection;
  bool stdout_to_stderr = false;
  std::optional<std::string> gpu;  // As --gpu names it. Unset: the one that the program uses.
  // For what can't wait for the report, because the program may be hanging.
  std::function<void(std::string_view)> on_warning = [](std::string_view) {};
  std::optional<uint64_t> stop_after;  // Counted launches, in any one process. Only without a GPU.
  std::optional<std::string> record;   // The folder in which to save a launch of each result.
  // For `compare`, as in inject::Options. The program then gets no input, and its stdout is dropped.
  std::filesystem::path outputs_file;
  uint64_t measuring_seconds = 0;  // For timing changes to PyTorch's calls, once the program has ended.
};

// A command that starts with a .cu file is compiled first: its words are for nvcc, up to a "--" after which
// the program's arguments follow.
//
// Throws only before the program has started. However it ends, the report has what was counted until then.
Report profile_program(const std::vector<std::string>& command, const ProgramSettings& settings);

}  // namespace coalcheck::pipeline
