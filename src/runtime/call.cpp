#include "runtime/call.h"

#include <future>
#include <utility>

#include "runtime/callers.h"
#include "runtime/context.h"
#include "runtime/runtime.h"
#include "support/process.h"

namespace coalcheck::runtime {
namespace {

thread_local unsigned lock_depth = 0;
bool is_initialized = false;

}  // namespace

std::timed_mutex& state_mutex() {
  static std::timed_mutex mutex;
  return mutex;
}

Lock::Lock() {
  if (lock_depth++ == 0) state_mutex().lock();
}

Lock::~Lock() {
  if (--lock_depth == 0) state_mutex().unlock();
}

Unlock::Unlock() : depth_(std::exchange(lock_depth, 0)) { state_mutex().unlock(); }

Unlock::~Unlock() {
  state_mutex().lock();
  lock_depth = depth_;
}

CUresult call_at_any_time(const std::function<void()>& body) {
  // As on a GPU, CUDA doesn't work in a process that was forked after it had started.
  if (Runtime::was_forked()) return CUDA_ERROR_NOT_INITIALIZED;
  const Lock lock;
  try {
    body();
    return CUDA_SUCCESS;
  } catch (const Failure& failure) {
    return static_cast<CUresult>(failure.code);
  } catch (const std::exception& error) {
    the_runtime().refuse(error.what());
  }
}

CUresult query(const std::function<void()>& body) {
  return call_at_any_time([&] {
    require(is_initialized, CUDA_ERROR_NOT_INITIALIZED);
    body();
  });
}

CUresult call(const std::function<void()>& body) {
  if (Queue::is_in_host_function()) return CUDA_ERROR_NOT_PERMITTED;
  return query([&] {
    if (!context_stack().empty()) check(context_stack().back()->fault);
    body();
  });
}

CUresult on_device(CUdevice device, const std::function<void()>& body) {
  return query([&] {
    require(device == 0, CUDA_ERROR_INVALID_DEVICE);
    body();
  });
}

CUresult succeed() {
  return call([] { current_context(); });
}

void initialize() {
  the_runtime();
  is_initialized = true;
}

void aside(const std::function<void()>& work) {
  std::async(std::launch::async, [&] {
    block_signals();
    ++lock_depth;
    work();
  }).get();
}

void refuse_call(const char* function) {
  const Lock lock;
  try {
    refuse_closed_caller();
    throw CannotMeasure("it calls {}, which the stand-in for CUDA doesn't cover", function);
  } catch (const Error& error) {
    the_runtime().refuse(error.what());
  } catch (const Failure&) {
    the_runtime().refuse(fmt::format("a compiler in it calls {}", function));
  }
}

}  // namespace coalcheck::runtime
