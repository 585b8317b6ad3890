#include "runtime/runtime.h"

#include <unistd.h>

#include <cerrno>
#include <cstdio>

#include "inject/common/nvtx.h"
#include "inject/journal/records.h"
#include "inject/journal/running.h"
#include "launch/compile/user_files.h"
#include "pipeline/compare/verdict.h"
#include "report/formats.h"
#include "runtime/buffer_names.h"
#include "runtime/snapshots.h"
#include "support/files.h"

// Programs launch kernels from their own destructors, so none of this library's statics is ever destroyed.
// Only the library itself sees this definition.
extern "C" [[gnu::visibility("hidden")]] int __cxa_atexit(void (*)(void*), void*, void*) noexcept {
  return 0;
}

namespace coalcheck::runtime {
namespace {

Runtime* only = nullptr;
const std::filesystem::path* marked_folder = nullptr;  // Kept, as a program may clear its environment.

// Without --gpu: an H100, unless the program's code needs a later one.
timing::GpuModel choose_gpu(const std::string& name) {
  if (!name.empty()) return timing::load_gpu(name);
  Arch arch;
  for (const Module& module : registry().modules) {
    try {
      arch = std::max(arch, module.oldest_arch().value_or(arch));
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

// It runs after the program's own destructors. A thread that is still in a launch keeps the lock.
[[gnu::destructor]] void save_at_exit() {
  if (only != nullptr && only->process == getpid()) {
    const std::unique_lock lock(registry().mutex, std::try_to_lock);
    if (!lock) return;
    only->save();
    try {
      if (only->read_backs) only->read_backs->save();
    } catch (const std::exception& error) {
      only->refuse(error.what());
    }
  }
  if (marked_folder != nullptr) inject::mark_finished(*marked_folder);
}

}  // namespace

void announce_process() {
  if (marked_folder == nullptr) marked_folder = new std::filesystem::path(inject::run_folder());
  inject::mark_running(*marked_folder);
}

Runtime::Runtime()
    : options(inject::options_from_environment()),
      session(choose_gpu(options.gpu), options.selection, console, sources_below(options.working_folder)),
      process(getpid()) {
  if (!options.outputs_file.empty()) read_backs.emplace(options.outputs_file, session.device);
}

Runtime& Runtime::get() {
  if (only != nullptr) return *only;
  announce_process();
  try {
    only = new Runtime;
  } catch (const std::exception& error) {
    leave_report({.kind = Report::Kind::program,
                  .program = ProgramRun{.processes = 1, .refusal = cannot_run(error.what())}},
                 inject::options_from_environment().folder, 0);
    _exit(static_cast<int>(ExitCode::cannot_measure));
  }
  only->save();
  return *only;
}

const Module::Unit& Runtime::unit_of(const Symbol& symbol) {
  return symbol.module->unit_for(symbol.name, session.gpu.device.arch, options);
}

launch::KernelResources Runtime::resources_of(const Symbol& kernel) {
  const Module::Unit& unit = unit_of(kernel);
  const Arch arch = session.gpu.device.arch;
  try {
    return unit.text->resources(kernel.name, arch);
  } catch (const Error& error) {
    if (!refusal_) {
      refusal_ = fmt::format("cannot judge '{}': {}", program_invocation_short_name, error.what());
    }
  }
  save();
  const launch::KernelResources guess{
      .registers = 32, .static_shared_bytes = session.program({unit.code, kernel.name}).static_shared_bytes};
  unit.text->set_resources(kernel.name, arch, guess);
  return guess;
}

void Runtime::execute(Module& module, const launch::Launch& launch) {
  if (fault != cudaSuccess) return;
  session.program(launch);  // An error here is not the kernel's fault.
  console.start(launch);
  pipeline::Session::Launched launched;
  try {
    const BufferNames names(session.device, launch, options.working_folder);
    const auto prepare = [&](const simulate::Program& program, const SourceFiles& files,
                             simulate::Options& how) {
      if (how.counts && options.snapshots == inject::Snapshots::whole) take_snapshot(*this, module, launch);
      if (read_backs) {
        read_backs->watch.prepare(program, launch.block, pipeline::declared_types(names.facts(files)), how);
      }
    };
    launched = session.launch(launch, {.nvtx_range = std::string(inject::current_range()),
                                       .facts = [&](const SourceFiles& files) { return names.facts(files); },
                                       .prepare = prepare});
    if (read_backs) read_backs->launched();
  } catch (const simulate::FailedAssertion& failed) {
    std::fflush(stdout);
    std::fprintf(stderr, "%s\n", failed.what());
    fault = cudaErrorAssert;
  } catch (const Error& error) {
    if (error.code() != ExitCode::bad_input) throw;
    console.fault(error.what());
    fault = cudaErrorIllegalAddress;
  }
  now_ns += launched.ns;
  if (session.launches_counted() >= options.stop_after) end(0);
  if (launched.is_new || fault != cudaSuccess || std::chrono::steady_clock::now() > next_save_) save();
  for (launch::Launch& child : launched.children) {
    const Symbol kernel{&module, child.symbol};
    child.code = unit_of(kernel).code;
    resources_of(kernel);  // So that a refusal isn't taken for the kernel's fault.
    execute(module, child);
  }
}

// A program may crash or be killed, so the report is saved as it runs: after each new result, and otherwise
// as often as takes at most a twentieth of the run time.
void Runtime::save() {
  const auto start = std::chrono::steady_clock::now();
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
  leave_report(report, options.folder, started_);
  const auto now = std::chrono::steady_clock::now();
  next_save_ = now + 20 * (now - start);
}

void Runtime::refuse(const std::string& reason) {
  refusal_ = cannot_run(reason);
  end(static_cast<int>(ExitCode::cannot_measure));
}

void Runtime::end(int status) {
  save();
  inject::mark_finished(options.folder);
  std::fflush(nullptr);
  _exit(status);
}

cudaError_t& last_error() {
  thread_local cudaError_t error = cudaSuccess;
  return error;
}

cudaError_t call(const std::function<void(Runtime&)>& work) {
  // As on a GPU, CUDA doesn't work in a process that was forked after it had started.
  if (only != nullptr && only->process != getpid()) return last_error() = cudaErrorInitializationError;
  const std::lock_guard lock(registry().mutex);
  Runtime& runtime = Runtime::get();
  try {
    require(runtime.fault == cudaSuccess, runtime.fault);
    work(runtime);
    return cudaSuccess;
  } catch (const Failure& failure) {
    return last_error() = failure.code;
  } catch (const std::exception& error) {
    runtime.refuse(error.what());
  }
}

cudaError_t succeed() {
  return call([](Runtime&) {});
}

}  // namespace coalcheck::runtime
