// How many blocks of a kernel fit in one SM, by the rules of NVIDIA's occupancy calculator.
#pragma once

#include "timing/gpu_model.h"
#include "timing/recording.h"

namespace coalcheck::timing {

// Warp schedulers in an SM. Each has a quarter of its registers and warps.
inline constexpr uint32_t kSchedulers = 4;

struct Occupancy {
  enum class Limit { warps, blocks, registers, shared_memory };
  uint32_t blocks = 1;
  Limit limit = Limit::warps;
  uint32_t l1_bytes = 0;  // The L1 capacity left after the resident blocks' shared memory.
};

// How many warps an SM has registers for, if each thread takes so many.
uint32_t warps_by_registers(uint32_t registers, const GpuModel& gpu);

Occupancy occupancy(const BlockNeeds& needs, const GpuModel& gpu);

}  // namespace coalcheck::timing
