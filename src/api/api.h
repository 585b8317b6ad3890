// All that coalcheck does, as functions. A front end, such as the command line, only turns what it was given
// into these calls and prints what they return, so every front gives the same answers.
//
// Each function returns a judged report, which report/formats.h renders and api/gate.h passes or fails.
// None of them prints, exits or writes a file of the user's. A failure that the user can cure is an Error.
// A job's fields hold text in the syntax of the flags that they are named after.
//
//   Report report = api::analyse_kernel({.file = "k.cu", .launches = {"k<<<64, 256>>>(out, in)"}});
//   std::string text = report::to_text(report);
//   bool passed = api::conclude(report, {.excess_percent = 10}).code == ExitCode::ok;
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "api/gate.h"
#include "launch/kernel/listed_kernel.h"
#include "pipeline/analyse.h"
#include "pipeline/program/profile_program.h"
#include "report/diff/diff.h"
#include "types/result.h"

namespace coalcheck::api {

using capture::Settings;
using launch::ListedKernel;
using pipeline::ProgramSettings;

// Is told which files a job reads, once the job is known to be well formed and before its slow part starts.
// It may throw, as the command line does if an output would overwrite one of them.
using OnInputs = std::function<void(const std::vector<std::string>& files)>;

// A built-in access pattern, or a user's recipe for one.
struct PatternJob {
  std::string pattern;               // Its name or its file. Empty for "copy".
  std::optional<std::string> index;  // In place of a pattern: copy the elements at this CUDA expression.
  std::vector<std::pair<std::string, std::string>> parameters;  // {"stride", "4"}
  std::vector<std::string> sweeps;                              // "stride=1..32"
  std::vector<std::string> data;                                // "index=order.npy"
};
Report analyse_pattern(PatternJob job, Settings settings = {}, const OnInputs& on_inputs = {});

// Launches of the kernels in a .cu, .cuh or .ptx file.
struct KernelJob {
  std::string file;
  std::vector<std::string> flags;     // For nvcc.
  std::vector<std::string> launches;  // "scale<<<64, 256>>>(data, 2.0f)"
  std::vector<std::string> sweeps;
  std::vector<std::string> data;
  std::string build;  // If not empty, the folder whose compile_commands.json has the file's flags.
};
Report analyse_kernel(const KernelJob& job, const Settings& settings = {}, const OnInputs& on_inputs = {});

// For each kernel in the job's file, a launch line to start from, or why none runs. Never empty.
std::vector<ListedKernel> list_kernels(const KernelJob& job, const Settings& settings = {});

// The launches that a coalcheck.json lists. `defaults` serve where the file sets no limit, and where neither
// sets any, a launch may have no excess at all.
struct Checked {
  Report report;
  std::vector<Limits> limits;  // One for each result.
};
Checked check(const std::string& path, const Limits& defaults = {}, Settings settings = {.via = Via::cpu},
              const OnInputs& on_inputs = {});

// Runs a program to its end. However that comes, the report has what was counted until then.
Report run_program(const std::vector<std::string>& command, const ProgramSettings& settings = {});

// Saved JSON reports, merged into one.
Report load(const std::vector<std::string>& paths);

// What changed between two saved reports. Throws CannotMeasure if nothing was counted in one of them.
report::Diff diff(const std::string& before_path, const std::string& after_path, double tolerance_percent);

}  // namespace coalcheck::api
