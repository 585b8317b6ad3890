#include "runtime/runtime.h"

#include <pthread.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>

#include "inject/journal/records.h"
#include "inject/journal/running.h"
#include "launch/compile/user_files.h"
#include "report/formats.h"
#include "runtime/call.h"
#include "runtime/modules.h"
#include "support/files.h"
#include "support/process.h"

// Programs launch kernels from their own destructors, so none of this library's statics is ever destroyed.
// Only the library itself sees this definition.
extern "C" [[gnu::visibility("hidden")]] int __cxa_atexit(void (*)(void*), void*, void*) noexcept {
  return 0;
}

namespace coalcheck::runtime {
namespace {

Runtime* only = nullptr;
std::atomic<bool> is_fork = false;
bool is_announced = false;
simulate::Host deaf;  // Each launch has a listener of its own.

// Without --gpu: an H100, unless the program's code needs a later one.
timing::GpuModel choose_gpu(const std::string& name) {
  if (!name.empty()) return timing::load_gpu(name);
  Arch arch;
  for (const Module* module : Module::all()) {
    try {
      arch = std::max(arch, module->oldest_arch().value_or(arch));
    } catch (const BadInput&) {
      continue;  // It is refused if it is ever used.
    }
  }
  return timing::closest_gpu({"", arch}).value();
}

SourceLookup sources_below(const std::filesystem::path& folder) {
  return [folder](const std::string& file) -> std::optional<std::string> {
    try {
      return read_text(folder / file, launch::kMaxSourceBytes);
    } catch (const BadInput&) {
      return std::nullopt;
    }
  };
}

// Leaves a report where coalcheck collects it. `started` tells processes with one number apart.
void leave_report(const Report& report, const std::filesystem::path& folder, int64_t started) {
  try {
    write_file(folder / fmt::format("{}{}-{}.json", inject::kReportPrefix, getpid(), started),
               report::to_json(report));
  } catch (const Error& error) {
    std::fprintf(stderr, "coalcheck: %s\n", error.what());
    _exit(static_cast<int>(ExitCode::cannot_measure));
  }
}

std::string cannot_run(std::string_view reason) {
  return fmt::format("cannot run '{}' on the CPU: {}", program_invocation_short_name, reason);
}

// A program may clear its environment before it uses CUDA.
[[gnu::constructor]] void start() { keep_environment(); }

// It runs after the program's own destructors. With a launch under way or held back, the process counts as
// unfinished.
[[gnu::destructor]] void save_at_exit() {
  constexpr std::chrono::milliseconds kPatience{500};
  if (only != nullptr && !is_fork) {
    const std::unique_lock lock(state_mutex(), kPatience);
    if (!lock) return;
    const bool is_finished = only->queue.wait_for_all(kPatience);
    only->save();
    try {
      if (only->read_backs) only->read_backs->save();
    } catch (const std::exception& error) {
      only->refuse(error.what());
    }
    if (!is_finished) return;
  }
  if (is_announced) inject::mark_finished(inject::run_folder());
}

}  // namespace

void announce_process() {
  keep_environment();
  is_announced = true;
  inject::mark_running(inject::run_folder());
}

Runtime::Runtime()
    : options(inject::options_from_environment()),
      queue([this] {
        console.flush();
        if (has_unsaved_launches_) save_soon(false);
      }),
      session(choose_gpu(options.gpu), options.selection, deaf, sources_below(options.working_folder)) {
  if (!options.outputs_file.empty()) read_backs.emplace(options.outputs_file, session.device);
}

bool Runtime::was_forked() { return is_fork; }

Runtime& the_runtime() {
  if (only != nullptr) return *only;
  announce_process();
  try {
    aside([] {
      only = new Runtime;
      only->save();
    });
  } catch (const std::exception& error) {
    leave_report({.kind = Report::Kind::program,
                  .program = ProgramRun{.processes = 1, .refusal = cannot_run(error.what())}},
                 inject::options_from_environment().folder, 0);
    _exit(static_cast<int>(ExitCode::cannot_measure));
  }
  pthread_atfork(nullptr, nullptr, [] { is_fork = true; });
  return *only;
}

void Runtime::save_soon(bool is_urgent) {
  const std::chrono::milliseconds allowance(is_urgent ? 100 : 0);
  has_unsaved_launches_ = true;
  if (spent_saving_ <= allowance + (Clock::now() - started_) / 20) save();
}

void Runtime::save() {
  const Clock::time_point start = Clock::now();
  Report report = session.report();
  report.program->refusal = refusal_;
  if (console.first_fault) report.program->failure = "has a fault: " + *console.first_fault;
  if (events_were_timed) {
    report.notes.push_back(
        fmt::format("The times that the program got from CUDA's events are estimates for the {}, with no "
                    "overlap between streams. Those from its own clocks are the CPU's.",
                    session.gpu.device.name));
  }
  if (session.launches_counted() >= options.stop_after) {
    report.notes.push_back(fmt::format("--stop-after {} ended the program early.", options.stop_after));
  }
  leave_report(report, options.folder, started_.time_since_epoch().count());
  has_unsaved_launches_ = false;
  spent_saving_ += Clock::now() - start;
}

void Runtime::refuse(const std::string& reason) {
  refusal_ = cannot_run(reason);
  end(static_cast<int>(ExitCode::cannot_measure));
}

void Runtime::refuse_later(const std::string& reason) {
  if (!refusal_) refusal_ = fmt::format("cannot judge '{}': {}", program_invocation_short_name, reason);
  save();
}

void Runtime::end(int status) {
  save();
  inject::mark_finished(options.folder);
  console.flush();
  std::fflush(nullptr);
  _exit(status);
}

}  // namespace coalcheck::runtime
