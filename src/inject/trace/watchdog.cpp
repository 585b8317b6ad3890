// How the Tracer bounds the time that counting adds to one launch.
//
// Nothing tells beforehand how long a launch will take, a patch that counts nothing is still slow, and the
// Sanitizer API can unpatch only an idle context. So a thread of ours watches the counted launches. When one
// passes its time limit, it writes the kernel's own accesses back over the patch, and the rest of the launch
// runs at full speed.
#include <pthread.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <thread>

#include "inject/trace/read_table.h"
#include "inject/trace/tracer.h"
#include "support/error.h"
#include "support/symbols.h"

namespace coalcheck::inject {
namespace {

using namespace std::chrono_literals;
namespace trace = gpu::trace;

constexpr auto kTick = 50ms;
// So few requests take only a small part of a tick, even in series at a microsecond or two each.
constexpr uint64_t kFewRequestsPerTick = 2000;

CUstream spelled_out(CUstream stream) { return stream != nullptr ? stream : CU_STREAM_LEGACY; }

// The program's signals must go to its own threads.
void start_deaf_thread(const std::function<void()>& work) {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  const std::unique_ptr<sigset_t, void (*)(sigset_t*)> undo(
      &before, [](sigset_t* mask) { pthread_sigmask(SIG_SETMASK, mask, nullptr); });
  std::thread(work).detach();
}

// The driver flushes the instruction caches before the first launch that follows a change of code. A memset
// of ragged rows is such a launch, and unlike a kernel of ours it needs no loading, which would wait for the
// GPU.
void flush_instruction_caches(CUdeviceptr table, CUstream stream) {
  const CUdeviceptr scratch = table - trace::kScratchWords * sizeof(trace::Word);
  gpu::check(cuda().cuMemsetD2D8Async(scratch + 1, 512, 0, 7, 3, stream), "flush the instruction caches");
}

}  // namespace

void Tracer::watch(std::list<Flight>& flights, CUstream stream) {
  unsigned flags = 0;
  cuda().cuStreamGetFlags(stream, &flags);
  for (Flight& flight : flights) {
    flight.stream = spelled_out(stream);
    flight.blocks_legacy_stream = (flags & CU_STREAM_NON_BLOCKING) == 0;
    flight.watched = flight.awaited = flight.group != nullptr;
  }
  std::call_once(watchdog_started_, start_deaf_thread, [this] {
    ignore_this_thread();
    for (;; std::this_thread::sleep_for(kTick)) {
      if (has_flights_) guarded([&] { relieve_overdue(); });
    }
  });
}

void Tracer::stop_watching(CUcontext context) {
  const std::scoped_lock lock(relieving_, mutex_);
  for (Flight& flight : flights_) {
    if (context == nullptr || flight.module->context == context) flight.watched = flight.awaited = false;
  }
}

// A graph's counts arrive only at its end, so its earlier nodes seem to be running still. Hence nothing is
// overdue while launches keep starting in its context.
std::optional<Tracer::Flight> Tracer::overdue_flight() {
  const std::lock_guard lock(mutex_);
  const Clock::time_point now = Clock::now();
  std::map<CUcontext, Clock::time_point> latest;
  for (Flight& flight : flights_) {
    if (!flight.slot.started() || flight.slot.arrived()) continue;
    if (!flight.running_since) flight.running_since = now;
    latest[flight.module->context] = std::max(latest[flight.module->context], *flight.running_since);
  }
  Flight* overdue = nullptr;
  for (Flight& flight : flights_) {
    if (!flight.watched || !flight.running_since || flight.slot.arrived()) continue;
    if (now - latest[flight.module->context] < flight.time_limit) continue;
    if (overdue == nullptr || flight.running_since >= overdue->running_since) overdue = &flight;
  }
  if (overdue == nullptr) return std::nullopt;
  Flight found = *overdue;
  overdue->running_since = now;
  return found;
}

// False if the launch is slow by itself, with too few requests for counting to matter.
bool Tracer::relieve(const Flight& flight) {
  CUcontext context = flight.module->context;
  const Borrowed borrowed(context);
  CUstream created = nullptr;
  gpu::check(cuda().cuStreamCreate(&created, CU_STREAM_NON_BLOCKING), "create a stream");
  const std::unique_ptr<CUstream_st, decltype(cuda().cuStreamDestroy)> stream(created,
                                                                              cuda().cuStreamDestroy);

  const auto requests = [&]() -> uint64_t {
    const std::string bytes =
        sanitizer_->read(context, stream.get(), {flight.slot.device_table(), flight.slot.size_bytes()});
    std::vector<trace::Table> table(bytes.size() / sizeof(trace::Table));
    std::memcpy(table.data(), bytes.data(), bytes.size());
    // The driver may have kept us waiting until the launch had ended and its slot was another's.
    if (table_bytes(table.front().capacity) != bytes.size()) return 0;
    return requests_in(table.front()) * flight.group->record->one_block_in;
  };
  const uint64_t before = requests();
  std::this_thread::sleep_for(kTick);
  if (requests() < before + kFewRequestsPerTick || flight.slot.arrived()) return false;

  flight.module->restore(*sanitizer_, flight.group->series->kernel->symbol, stream.get());
  flush_instruction_caches(flight.slot.device_table(), stream.get());
  return true;
}

void Tracer::relieve_overdue() {
  const std::lock_guard relieving(relieving_);
  const std::optional<Flight> overdue = overdue_flight();
  if (!overdue) return;
  const Ledger::Kernel* kernel = overdue->group->series->kernel;
  bool settled = true;
  try {
    settled = relieve(*overdue);
  } catch (const Error& error) {
    ledger().add_problem(fmt::format("counting {} took long, and could not be stopped: {}",
                                     kernel_name(kernel->symbol), error.what()));
  }
  const std::lock_guard lock(mutex_);
  for (Flight& flight : flights_) {
    if (flight.group == nullptr || flight.group->series->kernel != kernel) continue;
    if (settled) flight.watched = false;
    if (settled || flight.running_since) flight.awaited = false;
  }
}

// A call that blocks inside the driver would lock the watchdog out, so it waits here first. If the call might
// not have blocked at all, the wait is short, because the kernel may be waiting for the program.
void Tracer::arriving(const Visit& visit) {
  const Call& call = visit.call;
  if (!has_flights_ || visit.gate->capturing()) return;
  if (call.blocks == Call::Blocks::no && !may_load_kernel(visit)) return;
  const auto target = allocations_.find(reinterpret_cast<uintptr_t>(call.host_target));
  if (target && target->kind == Allocation::Kind::pinned_host) return;

  CUstream stream = spelled_out(call.stream);
  const auto in_the_way = [&](const Flight& flight) {
    return flight.awaited && flight.module->context == visit.gate->context() &&
           (flight.stream == stream || (stream == CU_STREAM_LEGACY && flight.blocks_legacy_stream));
  };
  const auto count = [&] {
    collect();
    const std::lock_guard lock(mutex_);
    return std::ranges::count_if(flights_, in_the_way);
  };
  const bool surely = call.blocks == Call::Blocks::surely;
  const auto has_faulted = [&] {
    const CUresult state = surely ? gpu::driver().cuStreamQuery(stream) : CUDA_SUCCESS;
    return state != CUDA_SUCCESS && state != CUDA_ERROR_NOT_READY;
  };
  const Clock::duration patience = (surely ? kExactTimeLimit : kTimeLimit) + 1s;
  for (auto left = count(); left > 0; left = count()) {
    if (!poll(patience, [&] { return count() < left || has_faulted(); }) || has_faulted()) break;
  }
  const std::lock_guard lock(mutex_);
  for (Flight& flight : flights_) flight.awaited &= !in_the_way(flight);
}

}  // namespace coalcheck::inject
