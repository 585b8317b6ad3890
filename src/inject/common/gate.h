// Finds moments at which a context is idle, which patching code and reading CUPTI's counts both require.
//
// Each of the program's calls to the driver passes through the gate, any number of them at once. To do such
// work a thread closes the gate, which holds back new calls, and waits for the running kernels to end. Those
// kernels may be waiting for a launch that the gate holds back, so the wait has a limit, and past it the work
// is left undone.
#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <shared_mutex>

#include "inject/common/calls.h"
#include "inject/common/driver_api.h"

namespace coalcheck::inject {

class Gate {
 public:
  explicit Gate(CUcontext context) : context_(context) {}

  CUcontext context() const { return context_; }

  void expect_launch(CUstream stream);

  // Around each of the program's calls, on its thread.
  void enter(const Call& call);
  void leave(const Call& call, CUresult result);
  bool try_to_enter() { return passage_.try_lock_shared(); }  // For a launch. False if the gate is closed.

  // Whether one of the context's streams is being captured. Synchronizing would invalidate the capture.
  bool capturing() const { return captures_ > 0; }

  // Bracket a call that would invalidate a capture. `hold_captures` waits for current captures, and returns
  // false on timeout. New ones wait in `enter` until the release. Don't call between `enter` and `leave`.
  bool hold_captures();
  void release_captures();

  // How long to wait for running kernels before suspecting that they wait for a launch that is held back.
  Clock::duration patience() const;

  // Runs `work` with the context idle and current, and returns true. After a timeout it returns false, as it
  // then does at once for a while. Don't call between `enter` and `leave`.
  bool when_idle(const std::function<void()>& work);

  // As when_idle, but with the given timeout, and regardless of earlier timeouts.
  bool if_idle_within(Clock::duration patience, const std::function<void()>& work);

 private:
  CUcontext context_;
  std::shared_timed_mutex passage_;
  std::mutex captures_mutex_;
  std::condition_variable captures_changed_;
  std::atomic<int> captures_ = 0;  // Changes only under the mutex.
  int capture_holds_ = 0;
  std::atomic<CUstream> last_stream_ = nullptr;
  std::atomic<bool> several_streams_ = false;
  std::atomic<Clock::time_point> rest_until_;
};

}  // namespace coalcheck::inject
