#include "profile/program/profile_program.h"

#include "gpu/driver/device.h"
#include "model/sources.h"
#include "profile/program/child.h"
#include "profile/program/collect.h"
#include "profile/program/injection.h"
#include "support/error.h"
#include "support/files.h"
#include "support/process.h"

namespace coalcheck::profile {
namespace {

constexpr const char* kCudaInjection = "CUDA_INJECTION64_PATH";
constexpr const char* kNvtxInjection = "NVTX_INJECTION64_PATH";

inject::Environment environment_for(const Injection& injection, const inject::Options& options) {
  if (!environment_variable(kCudaInjection).empty()) {
    throw CannotMeasure("{} is set, so another tool is attached to CUDA. Run without that tool",
                        kCudaInjection);
  }
  inject::Environment environment = inject::to_environment(options);
  environment[kCudaInjection] = injection.library;
  if (environment_variable(kNvtxInjection).empty()) environment[kNvtxInjection] = injection.library;
  return environment;
}

// The GPU isn't looked for before the program runs, which would delay every run that has one.
std::string why_no_launch(const ProgramRun& run) {
  try {
    gpu::count_gpus();
  } catch (const Error& error) {
    return fmt::format("No kernel ran, and {}.", error.what());
  }
  if (run.processes > 0) return "The program started CUDA, but launched no kernel that could be seen.";
  return "The program never started CUDA on this machine, or did so in a process that lost its environment "
         "or can't write to the temporary folder.";
}

}  // namespace

Report profile_program(const std::vector<std::string>& command, const ProgramSettings& settings) {
  const inject::KernelFilter valid(settings.selection.kernel);
  const Injection injection = find_injection(settings.via, executable_folder());
  const TemporaryFolder folder;
  const inject::Options options{folder.path(), injection.sanitizer_library, settings.selection};
  const Ending ending = run_child({command, environment_for(injection, options), settings.stdout_to_stderr});

  Report report = collect(folder.path(), injection.via, settings.selection);
  report.program->failure = ending.failure;
  report.interrupted = ending.interrupted;
  if (report.program->launches_seen == 0 && report.notes.empty() && !report.interrupted) {
    report.notes.push_back(why_no_launch(*report.program));
  }
  if (!injection.fallback.empty()) report.notes.insert(report.notes.begin(), injection.fallback);
  attach_sources(report);
  return report;
}

}  // namespace coalcheck::profile
