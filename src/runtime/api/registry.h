// The kernels and variables that nvcc's code registers, by their addresses on the host. The lock must be
// held.
#pragma once

#include <cuda.h>

namespace coalcheck::runtime {

bool is_registered(const void* function);

// Both throw a Failure if there is no such thing. `function` may also be a cudaKernel_t.
CUfunction function_of(const void* function);
CUdeviceptr symbol_address(const void* symbol);

}  // namespace coalcheck::runtime
