// The load that a launch puts on each part of the GPU. launch_time.h turns it into a time.
#pragma once

#include "timing/gpu_model.h"
#include "timing/recording.h"

namespace coalcheck::timing {

// Shared memory has no atomic add for floats, so ptxas emits a compare-and-swap loop. On an H200 that took
// this many wavefronts for each lane that updates the same word.
inline constexpr double kPassesOfSharedFloatUpdate = 6;

// Totals over the whole launch, unless a field says otherwise. For a small launch that is scaled up (see
// filling.h), they are the scaled launch's totals divided by `filling.times`.
struct Demand {
  Filling filling;
  double blocks = 0;
  uint32_t resident_blocks = 1;  // The most that an SM holds.
  uint32_t block_warps = 1;

  Arithmetic arithmetic;
  // These three are busy times, summed over all SMs.
  double l1_ns = 0;
  double l1_loading_ns = 0;  // The part of that which is for loads from global and local memory.
  double port_ns = 0;        // The SM's connection to L2.
  double constant_reads = 0;

  double l2_read_requests = 0;
  double l2_read_sectors = 0;
  double l2_write_requests = 0;
  double l2_full_sectors = 0;
  double l2_partial_sectors = 0;
  std::vector<DramTraffic> dram;  // By array.
  double queued_atomics_ns = 0;   // At the most contended sector or slice of L2.

  // For one block with the GPU to itself: its slowest warp's time waiting for loads, its number of rounds of
  // dependent loads, and its longest dependency chain of other instructions. See warp_clock.h.
  double block_wait_ns = 0;
  double block_far_wait_ns = 0;  // The part of that which is spent beyond L1.
  double block_rounds = 0;
  double block_chain_ns = 0;
  bool has_barriers = false;
};

// Replays the recording through a model of one SM's caches. `work_out_dram` must have been called.
Demand demand_of(const Recording& recording, const GpuModel& gpu);

}  // namespace coalcheck::timing
