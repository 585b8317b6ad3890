#include "inject/common/watcher.h"

#include "gpu/driver/device.h"
#include "inject/journal/running.h"

namespace coalcheck::inject {
namespace {

// Plain values, because a thread calls CUDA even after its thread-local objects are destroyed.
thread_local int depth = 0;  // Of calls to the driver. All but the outermost are ours, or its own.
thread_local Visit* open_visit = nullptr;

}  // namespace

Visit* Watcher::current_visit() { return open_visit; }

void Watcher::ignore_this_thread() { ++depth; }

bool Watcher::may_load_kernel(const Visit& visit) {
  return visit.call.kind == Call::Kind::launch &&
         !planner_.knows(visit.gate->context(), visit.call.kernel.function);
}

std::shared_ptr<Gate> Watcher::gate_of(CUcontext context) {
  std::unique_lock lock(mutex_);
  std::shared_ptr<Gate>& known = gates_[context];
  if (known) return known;
  std::shared_ptr<Gate> gate = known = std::make_shared<Gate>(context);
  lock.unlock();
  CUdevice ordinal = 0;
  if (cuda().cuCtxGetDevice(&ordinal) == CUDA_SUCCESS) ledger_.add_device(gpu::describe_gpu(ordinal).device);
  planner_.look_for_python();
  return gate;
}

void Watcher::on_entry(CUcontext context, const char* name, const void* arguments) noexcept {
  if (++depth > 1 || context == nullptr) return;
  guarded([&] {
    const Call call = decode_call(name, arguments);
    if (lets_pass(context, call)) return;
    std::unique_ptr<Visit> visit = new_visit();
    visit->times.arrived = Clock::now();
    visit->call = call;
    visit->gate = gate_of(context);
    guarded([&] { arriving(*visit); });
    guarded([&] { planner_.plan(*visit); });
    guarded([&] { before(*visit); });
    visit->gate->enter(visit->call);
    guarded([&] { entered(*visit); });
    visit->times.entered = Clock::now();
    open_visit = visit.release();
  });
}

void Watcher::on_return(CUresult result) noexcept {
  if (depth == 1 && open_visit != nullptr) {
    const std::unique_ptr<Visit> visit(std::exchange(open_visit, nullptr));
    visit->times.returned = Clock::now();
    guarded([&] { returned(*visit, result == CUDA_SUCCESS); });
    visit->gate->leave(visit->call, result);
    guarded([&] { planner_.conclude(*visit, result == CUDA_SUCCESS); });
    guarded([&] { after(*visit); });
    visit->times.left = Clock::now();
    guarded([&] { left(*visit); });
  } else if (depth == 1) {
    guarded([&] { passed(result); });
  }
  if (depth > 0) --depth;  // The cuInit that loads this library was entered without it.
}

void Watcher::on_context_gone(CUcontext context) {
  planner_.forget_functions();
  const std::lock_guard lock(mutex_);
  gates_.erase(context);
}

void Watcher::begin() {
  mark_running(options_.folder);
  guarded([&] {
    start();
    started_ = true;
  });
}

void Watcher::finish() {
  if (getpid() != process_) return;  // A forked child has neither the contexts nor a journal of its own.
  ++depth;
  guarded([&] { at_exit(); });
  --depth;
  if (started_) mark_finished(options_.folder);
}

void Watcher::restart(const std::optional<Selection>& selection) {
  ledger_.restart(selection);
  planner_.restart(selection);
}

bool Watcher::when_idle(const std::function<bool(CUcontext)>& wanted,
                        const std::function<void(CUcontext)>& work) {
  std::unique_lock lock(mutex_);
  const auto gates = gates_;
  lock.unlock();
  ++depth;
  bool all_done = true;
  for (const auto& each : gates) {
    Gate& gate = *each.second;
    bool done = false;
    guarded([&] {
      done = !wanted(gate.context()) ||
             gate.if_idle_within(std::chrono::minutes(1), [&] { work(gate.context()); });
    });
    all_done &= done;
  }
  --depth;
  return all_done;
}

// Counts that don't arrive in time are reported as lost.
void Watcher::catch_up() {
  when_idle([](CUcontext) { return true; }, [&](CUcontext context) { read_all(context); });
}

}  // namespace coalcheck::inject
