#include "inject/trace/routine.h"

#include "inject/common/nvtx.h"

namespace coalcheck::inject {
namespace {

constexpr size_t kMaxKnownLaunches = 1 << 14;

// This thread's launch, between `enter` and `leave`.
thread_local Gate* entered_gate = nullptr;
thread_local uint64_t* entered_tally = nullptr;

}  // namespace

size_t Routine::HashOfKey::operator()(const Key& key) const {
  const Dim3& grid = key.shape.grid;
  return reinterpret_cast<uintptr_t>(key.function) + key.range + (size_t{grid.z} << 40) +
         (size_t{grid.y} << 24) + size_t{grid.x} * 8191;
}

Routine::Key Routine::key_of(CUcontext context, const Call& call) {
  const std::string_view range = current_range();
  return {context, call.kernel.function, call.kernel.shape,
          range.empty() ? 0 : std::hash<std::string_view>{}(range)};
}

bool Routine::watched(const Visit& visit, const Modules& modules) {
  const Absence::News news = planner_.news_in(visit);
  std::unique_lock lock(mutex_);
  absence_.watched(visit.times, visit.launches.size(), news);
  if (!known_.empty() && (news != Absence::News::none || known_.size() == kMaxKnownLaunches)) known_.clear();
  const bool consecutive = absence_.sees_every_call();
  if (!is_away() || visit.call.kind != Call::Kind::launch || visit.launches.size() != 1) return consecutive;
  lock.unlock();

  const Ledger::Launch& launch = visit.launches.front();
  CUcontext context = visit.gate->context();
  Known known{visit.gate, modules.find(launch.series->kernel->module),
              ledger_.habit_of(launch, current_range()),
              planner_.argument_bytes(context, visit.call.kernel.function)};
  lock.lock();
  if (launch.made && known.module) known_[key_of(context, visit.call)] = std::move(known);
  return consecutive;
}

// A module is patched only while its gate is closed. One that was unloaded, whose functions' handles may be
// used again, is never plain.
bool Routine::enter(CUcontext context, const Call& call) {
  const std::lock_guard lock(mutex_);
  const auto found = known_.find(key_of(context, call));
  if (found == known_.end()) return false;
  const Known& known = found->second;
  if (known.gate->capturing() || !known.gate->try_to_enter()) return false;
  if (known.module->state == Module::State::plain) {
    std::optional<Arguments> arguments;
    if (!known.habit.has_operator) arguments.emplace(call.kernel, known.argument_bytes);
    entered_tally = ledger_.tally(known.habit, arguments ? &*arguments : nullptr);
  }
  if (entered_tally == nullptr) {
    known.gate->leave({}, CUDA_SUCCESS);
    return false;
  }
  known.gate->expect_launch(call.stream);
  entered_gate = known.gate.get();
  absence_.tallied();
  return true;
}

void Routine::leave(CUresult result) {
  if (!has_entered()) return;
  std::exchange(entered_gate, nullptr)->leave({}, result);
  uint64_t* const tally = std::exchange(entered_tally, nullptr);
  if (result != CUDA_SUCCESS) ledger_.untally(tally);
}

bool Routine::has_entered() { return entered_gate != nullptr; }

}  // namespace coalcheck::inject
