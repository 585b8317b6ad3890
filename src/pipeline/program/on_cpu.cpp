#include "pipeline/program/on_cpu.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdio>
#include <memory>

#include "capture/program/child.h"
#include "capture/program/injection.h"
#include "inject/journal/records.h"
#include "inject/journal/running.h"
#include "pipeline/program/recordings.h"
#include "pipeline/program/stale_sources.h"
#include "pipeline/program/summing.h"
#include "report/formats.h"
#include "report/merge.h"
#include "support/error.h"
#include "support/files.h"
#include "support/lists.h"
#include "support/process.h"

namespace coalcheck::pipeline {
namespace fs = std::filesystem;
namespace {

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
  std::vector<fs::path> paths = files_starting(folder, inject::kReportPrefix);
  std::erase_if(paths, [](const fs::path& path) { return path.extension() != ".json"; });
  if (paths.empty()) return {.kind = Report::Kind::program, .program = ProgramRun{}};
  Report report = report::merge(transformed(paths, report::load));
  // Each process told only its own kernels apart.
  for (Result& result : report.results) result.name.clear();
  name_and_rank(report.results);
  return report;
}

}  // namespace

Report run_on_cpu(const std::vector<std::string>& command, const ProgramSettings& settings) {
  const Preloaded runtime("runtime");
  const Preloaded driver("driver");
  const TemporaryFolder folder;
  capture::ProgramCode code(folder.path());
  std::string gpu = settings.gpu.value_or("");
  if (fs::is_regular_file(gpu)) gpu = fs::absolute(gpu);
  inject::Environment environment = inject::to_environment(
      {.folder = folder.path(),
       .selection = settings.selection,
       .snapshots = settings.record ? inject::Snapshots::whole : inject::Snapshots::none,
       .gpu = gpu,
       .stop_after = settings.stop_after.value_or(inject::kAllLaunches),
       .working_folder = fs::current_path(),
       .outputs_file = settings.outputs_file});
  environment["LD_PRELOAD"] =
      fmt::format("{} {} {}", environment_variable("LD_PRELOAD"), runtime.path(), driver.path());
  environment[capture::kNvtxInjection] = runtime.path();
  // Some programs search for the driver's file, or open it by its other name.
  const fs::path libraries = folder.path() / "lib";
  fs::create_directory(libraries);
  for (const char* name : {"libcuda.so", "libcuda.so.1"}) fs::create_symlink(driver.path(), libraries / name);
  const std::string search_path = environment_variable("LD_LIBRARY_PATH");
  environment["LD_LIBRARY_PATH"] = libraries.string() + (search_path.empty() ? "" : ":") + search_path;
  // A program built with AddressSanitizer would otherwise refuse to start after a preloaded library.
  environment["ASAN_OPTIONS"] = "verify_asan_link_order=0:" + environment_variable("ASAN_OPTIONS");
#ifdef COALCHECK_ASAN_LIBRARY  // Then the stand-in needs that runtime first. The program's leaks are its own.
  environment["LD_PRELOAD"].insert(0, COALCHECK_ASAN_LIBRARY " ");
  environment["ASAN_OPTIONS"] += ":detect_leaks=0";
#endif
  const capture::Ending ending = capture::run_child({.command = command,
                                                     .environment = environment,
                                                     .stdout_to_stderr = settings.stdout_to_stderr,
                                                     .is_silent = !settings.outputs_file.empty()});

  Report report = collect_reports(folder.path());
  if (settings.record) save_recordings(report, code, *settings.record);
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

}  // namespace coalcheck::pipeline
