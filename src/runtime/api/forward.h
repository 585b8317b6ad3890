// How the runtime's functions call the driver's.
#pragma once

#include <cuda_runtime_api.h>

#include <type_traits>

#include "runtime/call.h"

namespace coalcheck::runtime {

cudaError_t& last_error();

void start_primary_context();

// These wrap the body of a runtime function. They start CUDA, and turn a Failure into the result and the
// thread's last error. The second also makes the primary context current, unless another one is.
cudaError_t without_context(const std::function<void()>& body);
cudaError_t with_context(const std::function<void()>& body);

// Calls a driver function whose arguments differ only in their types' names. Most structs and enums do.
template <auto kWrap = with_context, class... Parameters, class... Arguments>
cudaError_t forward(CUresult (*function)(Parameters...), Arguments... arguments) {
  const auto convert = []<class To, class From>(std::type_identity<To>, From from) {
    static_assert(sizeof(To) == sizeof(From));
    return leading<To>(from);
  };
  return kWrap([&] { check(function(convert(std::type_identity<Parameters>(), arguments)...)); });
}

}  // namespace coalcheck::runtime
