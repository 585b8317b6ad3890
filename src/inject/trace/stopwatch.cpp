#include "inject/trace/stopwatch.h"

#include <atomic>
#include <span>

#include "inject/trace/own_work.h"

namespace coalcheck::inject {
namespace {

using namespace std::chrono_literals;
using gpu::driver;

constexpr size_t kMaxLaps = 512;

// As PTX, which the driver compiles for whichever GPU it has. The timer counts nanoseconds.
constexpr const char* kHoldingKernel = R"(
.version 7.0
.target sm_70
.address_size 64
.visible .entry coalcheck_hold(.param .u64 address) {
  .reg .u64 signals, deadline, now;
  .reg .u32 go;
  .reg .pred p;
  ld.param.u64 signals, [address];
  mov.u64 deadline, %globaltimer;
  add.u64 deadline, deadline, 1000000;
again:
  ld.volatile.global.u32 go, [signals];
  setp.ne.u32 p, go, 0;
  @p ret;
  mov.u64 now, %globaltimer;
  setp.lt.u64 p, now, deadline;
  @p bra again;
  st.volatile.global.u32 [signals + 4], 1;
  ret;
})";

bool ensure_event(CUevent& event) {
  return event != nullptr || driver().cuEventCreate(&event, CU_EVENT_DEFAULT) == CUDA_SUCCESS;
}

}  // namespace

Stopwatch::Stopwatch(CUcontext context) : context_(context) {
  constexpr std::string_view kDoing = "prepare to time kernels";
  const OwnWork own;
  CUmodule module = nullptr;
  void* memory = nullptr;
  gpu::check(driver().cuModuleLoadData(&module, kHoldingKernel), kDoing);
  gpu::check(driver().cuModuleGetFunction(&hold_, module, "coalcheck_hold"), kDoing);
  gpu::check(cuda().cuMemHostAlloc(&memory, kMaxLaps * sizeof(Signals), CU_MEMHOSTALLOC_DEVICEMAP), kDoing);
  free_.reserve(kMaxLaps);
  for (Signals& signals : std::span(static_cast<Signals*>(memory), kMaxLaps)) free_.push_back({&signals});
}

std::optional<Stopwatch::Lap> Stopwatch::start(CUstream stream) {
  std::unique_lock lock(mutex_);
  if (free_.empty()) return std::nullopt;
  Lap lap = free_.back();
  free_.pop_back();
  lock.unlock();
  lap.group = nullptr;
  *lap.signals = {};
  void* argument = &lap.signals;
  if (ensure_event(lap.start) && ensure_event(lap.stop) &&
      driver().cuLaunchKernel(hold_, 1, 1, 1, 1, 1, 1, 0, stream, &argument, nullptr) == CUDA_SUCCESS &&
      driver().cuEventRecord(lap.start, stream) == CUDA_SUCCESS) {
    return lap;
  }
  lock.lock();
  free_.push_back(lap);
  return std::nullopt;
}

void Stopwatch::stop(Lap lap, CUstream stream) {
  if (driver().cuEventRecord(lap.stop, stream) != CUDA_SUCCESS) lap.group = nullptr;
  std::atomic_ref(lap.signals->go) = 1;
  const std::lock_guard lock(mutex_);
  under_way_.push_back(lap);
}

int Stopwatch::collect(Ledger& ledger, bool now) {
  std::unique_lock lock(mutex_);
  if (under_way_.empty() || (!now && Clock::now() - last_asked_ < 1ms)) return 0;
  last_asked_ = Clock::now();
  std::list<Lap> running = std::exchange(under_way_, {});
  lock.unlock();

  const Borrowed borrowed(context_);
  std::vector<Lap> ended;
  for (auto lap = running.begin(); lap != running.end();) {
    float elapsed_ms = 0;
    const CUresult state = driver().cuEventElapsedTime(&elapsed_ms, lap->start, lap->stop);
    if (state == CUDA_ERROR_NOT_READY) {
      if (!now) break;  // Later launches have most likely not ended either.
      ++lap;
      continue;
    }
    if (state == CUDA_SUCCESS && lap->group != nullptr && std::atomic_ref(lap->signals->gave_up) == 0) {
      ledger.add_time(*lap->group, 1e6 * elapsed_ms);
    }
    ended.push_back(*lap);
    lap = running.erase(lap);
  }
  lock.lock();
  free_.insert(free_.end(), ended.begin(), ended.end());
  under_way_.splice(under_way_.begin(), running);
  return static_cast<int>(ended.size());
}

void Stopwatches::prepare(CUcontext context) {
  std::unique_lock lock(mutex_);
  if (!by_context_.try_emplace(context).second) return;
  lock.unlock();
  auto stopwatch = std::make_shared<Stopwatch>(context);
  lock.lock();
  by_context_[context] = std::move(stopwatch);
}

std::shared_ptr<Stopwatch> Stopwatches::find(CUcontext context) const {
  const std::lock_guard lock(mutex_);
  const auto found = by_context_.find(context);
  return found != by_context_.end() ? found->second : nullptr;
}

void Stopwatches::forget(CUcontext context) {
  const std::lock_guard lock(mutex_);
  by_context_.erase(context);
}

}  // namespace coalcheck::inject
