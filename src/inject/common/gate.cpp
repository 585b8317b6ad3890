#include "inject/common/gate.h"

#include <cassert>

#include "gpu/driver/resources.h"

namespace coalcheck::inject {

using namespace std::chrono_literals;

// Capturing a large model takes seconds. But the capture may be this thread's own, and then never ends.
constexpr Clock::duration kCapturePatience = 10s;

void Gate::expect_launch(CUstream stream) {
  if (stream == nullptr) stream = CU_STREAM_LEGACY;
  CUstream before = last_stream_.exchange(stream);
  if (stream == CU_STREAM_PER_THREAD || (before != nullptr && before != stream)) several_streams_ = true;
}

void Gate::enter(const Call& call) {
  if (call.kind == Call::Kind::begin_capture) {
    std::unique_lock lock(captures_mutex_);
    captures_changed_.wait_for(lock, kCapturePatience, [&] { return capture_holds_ == 0; });
    ++captures_;
  }
  passage_.lock_shared();
}

void Gate::leave(const Call& call, CUresult result) {
  const bool never_began = call.kind == Call::Kind::begin_capture && result != CUDA_SUCCESS;
  const bool ended = call.kind == Call::Kind::end_capture &&
                     (result == CUDA_SUCCESS || result == CUDA_ERROR_STREAM_CAPTURE_INVALIDATED ||
                      result == CUDA_ERROR_STREAM_CAPTURE_UNJOINED);
  if (never_began || ended) {
    const std::lock_guard lock(captures_mutex_);
    if (captures_ > 0) --captures_;
    captures_changed_.notify_all();
  }
  passage_.unlock_shared();
}

bool Gate::hold_captures() {
  std::unique_lock lock(captures_mutex_);
  const bool none = captures_changed_.wait_for(lock, kCapturePatience, [&] { return captures_ == 0; });
  ++capture_holds_;
  return none;
}

void Gate::release_captures() {
  const std::lock_guard lock(captures_mutex_);
  assert(capture_holds_ > 0);
  --capture_holds_;
  captures_changed_.notify_all();
}

// One stream's kernels can't be waiting for each other, so there a long wait only means a long queue.
Clock::duration Gate::patience() const { return several_streams_ ? 2s : 30s; }

bool Gate::when_idle(const std::function<void()>& work) {
  constexpr int kRestFactor = 4;
  if (capturing() || Clock::now() < rest_until_.load()) return false;
  if (if_idle_within(patience(), work)) return true;
  rest_until_ = Clock::now() + kRestFactor * patience();
  return false;
}

bool Gate::if_idle_within(Clock::duration patience, const std::function<void()>& work) {
  const std::unique_lock closed(passage_, patience);
  if (!closed || capturing()) return false;
  const Borrowed borrowed(context_);
  const gpu::Event event = gpu::create_event();
  CUresult state = cuda().cuCtxRecordEvent(context_, event.get());
  gpu::check(state, "wait for the program's kernels");
  if (!poll(patience, [&] { return (state = cuda().cuEventQuery(event.get())) != CUDA_ERROR_NOT_READY; })) {
    return false;
  }
  gpu::check(state, "wait for the program's kernels");
  work();
  return true;
}

}  // namespace coalcheck::inject
