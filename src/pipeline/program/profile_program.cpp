#include "pipeline/program/profile_program.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <memory>

#include "capture/program/child.h"
#include "capture/program/injection.h"
#include "gpu/driver/device.h"
#include "inject/journal/records.h"
#include "inject/journal/running.h"
#include "launch/compile/nvcc.h"
#include "pipeline/program/collect.h"
#include "pipeline/program/stale_sources.h"
#include "pipeline/program/summing.h"
#include "report/formats.h"
#include "report/merge.h"
#include "support/error.h"
#include "support/files.h"
#include "support/lists.h"
#include "support/process.h"
#include "support/text.h"
#include "support/toolkit.h"

namespace coalcheck::pipeline {
namespace fs = std::filesystem;
namespace {

// `words` are source files and flags for nvcc, and then after any "--" the program's arguments. Compiles them
// into `folder`, for `arch` unless they name one, and returns the command that runs the program.
std::vector<std::string> compile_program(const std::vector<std::string>& words, Arch arch,
                                         const fs::path& folder) {
  const fs::path source = words.front();
  if (!fs::is_regular_file(source)) throw BadInput("there is no file '{}'", source.string());
  const auto dashes = std::ranges::find(words, "--");
  const launch::NvccFlags flags({words.begin(), dashes});
  const fs::path executable = folder / source.stem();
  // NVIDIA's wheels have the runtime only under its versioned name, which nvcc doesn't look for.
  const fs::path runtime = require_in_toolkit(versioned_library("libcudart"));
  std::vector<std::string> command = launch::nvcc_command(flags, {.arch = arch});
  command.insert(command.end(), {"--extended-lambda", "-cudart=none", "-L", runtime.parent_path(), "-Xlinker",
                                 "-l:" + runtime.filename().string(), "-Xlinker",
                                 "-rpath=" + runtime.parent_path().string(), "-o", executable});
  const ToolRun run = run_tool(command);
  if (!run.succeeded) {
    throw BadInput(
        "'{}' doesn't compile:\n{}{}", source.string(), trim(run.output),
        dashes == words.end() && words.size() > 1 ? "\nThe program's own arguments go after --" : "");
  }
  std::vector<std::string> program(dashes, words.end());
  program.resize(std::max<size_t>(program.size(), 1));
  program.front() = executable;
  return program;
}

inject::Environment environment_for(const capture::Injection& injection, const inject::Options& options) {
  const bool ours = inject::injection_is_for_python();
  if (!environment_variable(capture::kCudaInjection).empty() && !ours) {
    throw CannotMeasure("{} is set, so another tool is attached to CUDA. Run without that tool",
                        capture::kCudaInjection);
  }
  inject::Environment environment = inject::to_environment(options);
  environment[capture::kCudaInjection] = injection.library;
  if (environment_variable(capture::kNvtxInjection).empty() || ours) {
    environment[capture::kNvtxInjection] = injection.library;
  }
  return environment;
}

void warn_if_held_back(const fs::path& folder, const ProgramSettings& settings, bool& warned) {
  std::error_code ignored;
  if (warned || !fs::exists(folder / inject::kHeldBackFile, ignored)) return;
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
  if (fs::exists("/dev/nvidiactl")) return std::nullopt;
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
  const inject::Options options{folder.path(), injection.sanitizer_library, settings.selection};
  bool warned = false;
  const capture::Ending ending =
      capture::run_child({command, environment_for(injection, options), settings.stdout_to_stderr,
                          [&] { warn_if_held_back(folder.path(), settings, warned); }});

  Report report = collect(folder.path(), injection.via, settings.selection, gpu_model);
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

// LD_PRELOAD can't hold a path with a space or a colon, but it can name a file that this process has open.
class Preloaded {
 public:
  explicit Preloaded(std::string_view name)
      : path_(capture::our_library(name, capture::executable_folder())),
        file_(std::fopen(path_.c_str(), "re"), std::fclose) {
    if (!file_) throw CannotMeasure("cannot read '{}'", path_);
    if (path_.find_first_of(" :") != std::string::npos) {
      path_ = fmt::format("/proc/{}/fd/{}", getpid(), fileno(file_.get()));
    }
  }
  const std::string& path() const { return path_; }

 private:
  std::string path_;
  std::unique_ptr<FILE, int (*)(FILE*)> file_;
};

Report collect_reports(const fs::path& folder) {
  std::vector<std::string> paths;
  std::error_code removed;  // By a program that clears out temporary files.
  for (const fs::path& path : fs::directory_iterator(folder, removed)) {
    if (path.filename().string().starts_with(inject::kReportPrefix) && path.extension() == ".json") {
      paths.push_back(path);
    }
  }
  if (paths.empty()) return {.kind = Report::Kind::program, .program = ProgramRun{}};
  std::ranges::sort(paths);
  Report report = report::merge(transformed(paths, report::load));
  // Each process told only its own kernels apart.
  for (Result& result : report.results) result.name.clear();
  name_and_rank(report.results);
  return report;
}

// Preloads the stand-in for CUDA's runtime into each of the program's processes.
Report run_on_cpu(const std::vector<std::string>& command, const ProgramSettings& settings) {
  const Preloaded runtime("runtime");
  const Preloaded driver("driver");
  const TemporaryFolder folder;
  std::string gpu = settings.gpu.value_or("");
  if (fs::is_regular_file(gpu)) gpu = fs::absolute(gpu);
  inject::Environment environment =
      inject::to_environment({.folder = folder.path(),
                              .selection = settings.selection,
                              .gpu = gpu,
                              .stop_after = settings.stop_after.value_or(inject::kAllLaunches),
                              .working_folder = fs::current_path()});
  environment["LD_PRELOAD"] =
      fmt::format("{} {} {}", environment_variable("LD_PRELOAD"), runtime.path(), driver.path());
  environment[capture::kNvtxInjection] = runtime.path();
  // A program built with AddressSanitizer would otherwise refuse to start after a preloaded library.
  environment["ASAN_OPTIONS"] = "verify_asan_link_order=0:" + environment_variable("ASAN_OPTIONS");
  const capture::Ending ending = capture::run_child({command, environment, settings.stdout_to_stderr});

  Report report = collect_reports(folder.path());
  ProgramRun& run = report.program.value();
  if (!run.failure && !run.refusal) run.failure = ending.failure;
  run.processes_unfinished = inject::count_unfinished(folder.path());
  report.interrupted = ending.interrupted;
  if (run.launches_seen == 0 && !run.refusal && !report.interrupted) {
    report.notes.emplace_back(
        run.processes > 0
            ? "The program started CUDA, but launched no kernel."
            : "The program never started CUDA, or did so in a process that lost its environment.");
  }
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

  std::optional<TemporaryFolder> folder;
  std::vector<std::string> compiled = command;
  if (extension_of(command.front()) == ".cu") {
    Arch arch = gpu_model ? gpu_model->device.arch : Arch{};
    if (!on_cpu) arch = gpu::open_gpu(0).device.arch;
    compiled = compile_program(command, arch, folder.emplace().path());
  }
  Report report = on_cpu ? run_on_cpu(compiled, settings) : run_on_gpu(compiled, settings, gpu_model);
  if (no_gpu) {
    report.notes.insert(report.notes.begin(),
                        fmt::format("The program ran on the CPU, because {}.", *no_gpu));
  }
  return report;
}

}  // namespace coalcheck::pipeline
