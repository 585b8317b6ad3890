// Whether two versions of a kernel or a program compute the same, and which is faster.
#pragma once

#include "api/api.h"
#include "compare/outputs.h"

namespace coalcheck::api {

struct CompareJob {
  std::string old_file;
  std::string new_file;
  std::vector<std::string> flags;    // For nvcc.
  std::optional<std::string> build;  // As in KernelJob.
  // For kernels: a launch line or a recording, and another for the new version if it needs one.
  std::optional<std::string> launch;
  std::optional<std::string> new_launch;
  std::vector<std::string> data;
  std::optional<std::vector<std::string>> arguments;  // Set for programs.
  coalcheck::compare::Tolerance tolerance;
};

// The report has a comparison.
Report compare(const CompareJob& job, const Settings& settings = {}, const OnInputs& on_inputs = {});

// 0 for the same, 1 for different, and 3 if coalcheck can't tell.
ExitCode exit_code(const Comparison& comparison);

}  // namespace coalcheck::api
