// The GPU as the runtime shows it, errors, and the few functions of streams that the driver has no twin of.
#include <algorithm>
#include <utility>

#include "runtime/api/forward.h"
#include "runtime/context.h"
#include "runtime/properties.h"
#include "runtime/runtime.h"

using namespace coalcheck::runtime;

namespace {

struct ErrorText {
  int code;
  const char* name;
  const char* text;
};

// Programs print these, and their tests compare them. The last is for any other code.
constexpr ErrorText kErrors[] = {
#include "runtime_errors.inc"
};

const ErrorText& text_of(cudaError_t error) {
  return *std::ranges::find(std::begin(kErrors), std::end(kErrors) - 1, error, &ErrorText::code);
}

}  // namespace

cudaError_t cudaGetLastError() { return std::exchange(last_error(), cudaSuccess); }
cudaError_t cudaPeekAtLastError() { return last_error(); }
const char* cudaGetErrorName(cudaError_t error) { return text_of(error).name; }
const char* cudaGetErrorString(cudaError_t error) { return text_of(error).text; }

cudaError_t cudaGetDevice(int* device) {
  return without_context([&] {
    require(!Queue::is_in_host_function(), cudaErrorNotPermitted);
    at(device) = 0;
  });
}

cudaError_t cudaInitDevice(int device, unsigned device_flags, unsigned flags) {
  return without_context([&] {
    check(on_device(device, start_primary_context));
    if (flags == cudaInitDeviceFlagsAreValid) check(cuDevicePrimaryCtxSetFlags(0, device_flags));
  });
}

cudaError_t cudaSetDevice(int device) {
  return without_context([&] {
    check(on_device(device, start_primary_context));
    check(cuCtxSetCurrent(&primary_context()));
  });
}

cudaError_t cudaChooseDevice(int* device, const cudaDeviceProp* wanted) {
  return without_context([&] {
    require(wanted != nullptr);
    at(device) = 0;
  });
}

cudaError_t cudaDeviceReset() { return forward<without_context>(cuDevicePrimaryCtxReset, 0); }

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  return without_context(
      [&] { check(on_device(device, [&] { at(properties) = properties_of(the_gpu()); })); });
}

cudaError_t cudaSetDeviceFlags(unsigned flags) { return forward(cuDevicePrimaryCtxSetFlags, 0, flags); }

cudaError_t cudaGetDeviceFlags(unsigned* flags) {
  return without_context([&] {
    at(flags) = (context_stack().empty() ? primary_context() : *context_stack().back()).settings.flags |
                cudaDeviceMapHost;
  });
}

cudaError_t cudaStreamCreate(cudaStream_t* stream) {
  return cudaStreamCreateWithFlags(stream, cudaStreamDefault);
}
cudaError_t cudaEventCreate(cudaEvent_t* event) { return cudaEventCreateWithFlags(event, cudaEventDefault); }

cudaError_t cudaGetDriverEntryPointByVersion(const char* symbol, void** function, unsigned version,
                                             unsigned long long flags,
                                             cudaDriverEntryPointQueryResult* status) {
  return forward(cuGetProcAddress, symbol, function, version, flags, status);
}

cudaError_t cudaGetDriverEntryPoint(const char* symbol, void** function, unsigned long long flags,
                                    cudaDriverEntryPointQueryResult* status) {
  return cudaGetDriverEntryPointByVersion(symbol, function, CUDART_VERSION, flags, status);
}

// Not every toolkit has cuda_profiler_api.h.
extern "C" cudaError_t cudaProfilerStart() { return forward(succeed); }
extern "C" cudaError_t cudaProfilerStop() { return forward(succeed); }
