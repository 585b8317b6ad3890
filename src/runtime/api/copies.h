// The runtime's copies, in the driver's terms. All throw a Failure if their arguments are wrong.
#pragma once

#include <cuda_runtime_api.h>

#include "runtime/copies.h"

namespace coalcheck::runtime {

CUDA_MEMCPY3D linear_copy(void* to, const void* from, size_t size_bytes, cudaMemcpyKind kind);
CUDA_MEMCPY3D copy_to_symbol(const void* symbol, const void* from, size_t size_bytes, size_t offset,
                             cudaMemcpyKind kind);
CUDA_MEMCPY3D copy_from_symbol(void* to, const void* symbol, size_t size_bytes, size_t offset,
                               cudaMemcpyKind kind);

CUDA_MEMCPY3D for_driver(const cudaMemcpy3DParms& copy);
cudaMemcpy3DParms for_runtime(const CUDA_MEMCPY3D& copy);

}  // namespace coalcheck::runtime
