#include "pipeline/program/profile_program.h"

#include "capture/program/child.h"
#include "capture/program/compile_program.h"
#include "capture/program/injection.h"
#include "gpu/driver/device.h"
#include "inject/journal/records.h"
#include "inject/journal/running.h"
#include "pipeline/program/collect.h"
#include "pipeline/program/on_cpu.h"
#include "pipeline/program/recordings.h"
#include "pipeline/program/stale_sources.h"
#include "support/error.h"
#include "support/files.h"
#include "support/process.h"

namespace coalcheck::pipeline {
namespace {

void warn_if_held_back(const std::filesystem::path& folder, const ProgramSettings& settings, bool& warned) {
  std::error_code ignored;
  if (warned || !std::filesystem::exists(folder / inject::kHeldBackFile, ignored)) return;
  warned = true;
  settings.on_warning(
      "CUPTI is holding the program back until its running kernels end. If those wait for a later launch, it "
      "hangs here: press Ctrl-C, and use --via trace");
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

// Unset if there may be a GPU. Where the driver has made its device files, asking it would only delay the
// run.
std::optional<std::string> why_no_gpu() {
  if (std::filesystem::exists("/dev/nvidiactl")) return std::nullopt;
  try {
    gpu::count_gpus();
    return std::nullopt;
  } catch (const CannotMeasure& error) {
    return error.what();
  }
}

Report run_on_gpu(const std::vector<std::string>& command, const ProgramSettings& settings,
                  const std::optional<timing::GpuModel>& gpu_model) {
  const capture::Injection injection = capture::find_injection(settings.via, capture::executable_folder());
  const TemporaryFolder folder;
  if (settings.record && injection.via != Via::trace) {
    throw BadInput("--record needs --via trace or --via cpu");
  }
  const inject::Options options{
      folder.path(), injection.sanitizer_library, settings.selection,
      settings.record ? inject::Snapshots::whole : inject::Snapshots::for_estimates};
  capture::ProgramCode code(folder.path());
  std::jthread answering = settings.record ? std::jthread() : code.answer_questions();
  bool warned = false;
  const capture::Ending ending =
      capture::run_child({command, environment_for(injection, options), settings.stdout_to_stderr,
                          [&] { warn_if_held_back(folder.path(), settings, warned); }});

  answering.request_stop();
  Report report =
      collect(folder.path(), injection.via, settings.selection, gpu_model, settings.measuring_seconds, &code);
  if (settings.record) save_recordings(report, code, *settings.record);
  report.program->failure = ending.failure;
  report.program->processes_unfinished += inject::count_unfinished(folder.path());
  report.interrupted = ending.interrupted;
  if (report.program->launches_seen == 0 && report.notes.empty() && !report.interrupted) {
    report.notes.push_back(why_no_launch(*report.program));
  }
  if (!injection.fallback.empty()) report.notes.insert(report.notes.begin(), injection.fallback);
  attach_current_sources(report, folder.path());
  return report;
}

}  // namespace

Report profile_program(const std::vector<std::string>& command, const ProgramSettings& settings) {
  const inject::KernelFilter valid(settings.selection.kernel);
  const auto gpu_model = settings.gpu ? std::optional(timing::load_gpu(*settings.gpu)) : std::nullopt;
  const std::optional<std::string> no_gpu = settings.via ? std::nullopt : why_no_gpu();
  const bool on_cpu = settings.via == Via::cpu || no_gpu;
  if (settings.stop_after && !on_cpu) throw BadInput("--stop-after is for --via cpu. On a GPU, press Ctrl-C");
  if (settings.record) prepare_for_recordings(*settings.record);

  std::optional<TemporaryFolder> folder;
  std::vector<std::string> compiled = command;
  if (extension_of(command.front()) == ".cu") {
    Arch arch = gpu_model ? gpu_model->device.arch : Arch{};
    if (!on_cpu) arch = gpu::open_gpu(0).device.arch;
    compiled = capture::compile_program(command, arch, folder.emplace().path());
  }
  Report report = on_cpu ? run_on_cpu(compiled, settings) : run_on_gpu(compiled, settings, gpu_model);
  if (no_gpu) {
    report.notes.insert(report.notes.begin(),
                        fmt::format("The program ran on the CPU, because {}.", *no_gpu));
  }
  return report;
}

}  // namespace coalcheck::pipeline
