#include "runtime/api/forward.h"

#include <utility>

#include "runtime/context.h"

namespace coalcheck::runtime {
namespace {

void make_context_current() {
  if (context_stack().empty()) context_stack().push_back(&primary_context());
  if (context_stack().back() == &primary_context()) start_primary_context();
}

}  // namespace

cudaError_t& last_error() {
  thread_local cudaError_t error = cudaSuccess;
  return error;
}

void start_primary_context() {
  // The runtime retains it once, and never releases it.
  static bool has_retained = false;
  CUcontext retained = nullptr;
  if (!std::exchange(has_retained, true)) check(cuDevicePrimaryCtxRetain(&retained, 0));
  primary_context().is_active = true;
}

cudaError_t with_context(const std::function<void()>& body) {
  return without_context([&] {
    make_context_current();
    body();
  });
}

cudaError_t without_context(const std::function<void()>& body) {
  const auto error = static_cast<cudaError_t>(call_at_any_time([&] {
    initialize();
    body();
  }));
  if (error != cudaSuccess && error != cudaErrorNotReady) last_error() = error;
  return error;
}

}  // namespace coalcheck::runtime
