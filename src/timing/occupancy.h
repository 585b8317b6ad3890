// How many blocks of a kernel fit in one SM, by the rules of NVIDIA's occupancy calculator.
#pragma once

#include "timing/gpu_model.h"
#include "timing/recording.h"

namespace coalcheck::timing {

// Of an SM. Each has a quarter of its registers, and of its warps.
inline constexpr uint32_t kSchedulers = 4;

struct Occupancy {
  enum class Limit { warps, blocks, registers, shared_memory };
  uint32_t blocks = 1;
  Limit limit = Limit::warps;
  uint32_t l1_bytes = 0;  // What their shared memory leaves for the cache.
};

// How many warps an SM has registers for, if each thread takes so many.
uint32_t warps_by_registers(uint32_t registers, const GpuModel& gpu);

Occupancy occupancy(const BlockNeeds& needs, const GpuModel& gpu);

}  // namespace coalcheck::timing
