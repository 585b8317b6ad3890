// Copies, each as a case of the one in three dimensions. The lock must be held.
#pragma once

#include "runtime/operation.h"

namespace coalcheck::runtime {

// One side of a copy.
struct Side {
  CUmemorytype type;
  CUdeviceptr address = 0;  // For an array, its handle.
  size_t pitch_bytes = 0;   // Zero for as much as is copied, here and for the next.
  size_t rows = 0;          // Of one plane.
  size_t x_bytes = 0;
  size_t y = 0;
  size_t z = 0;
};

Side target_of(const CUDA_MEMCPY3D& copy);
Side source_of(const CUDA_MEMCPY3D& copy);
bool is_on_host(const Side& side);
CUDA_MEMCPY3D copy_between(const Side& to, const Side& from, size_t width_bytes, size_t height = 1,
                           size_t depth = 1);

enum class Waits : bool { no, yes };

// As on a GPU, it waits in any case if it writes pageable memory, and reads pageable memory before it
// returns.
void issue_copy(CUstream handle, const CUDA_MEMCPY3D& copy, Waits waits);

}  // namespace coalcheck::runtime
