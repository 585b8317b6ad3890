// What a launch asks of each part of the GPU, in that part's own units.
#pragma once

#include "timing/gpu_model.h"
#include "timing/recording.h"

namespace coalcheck::timing {

// Shared memory can't add floats, so ptxas writes a loop that loads, adds, and compares and swaps. On an H200
// that took this many passes for each lane at a word.
inline constexpr double kPassesOfSharedFloatUpdate = 6;

// Totals over the whole launch, unless a field says otherwise. Where the launch stands for a larger one, they
// are its share of that one's.
struct Demand {
  Filling filling;
  double blocks = 0;
  uint32_t resident_blocks = 1;  // The most that an SM holds.
  uint32_t block_warps = 1;

  Arithmetic arithmetic;
  // These three are as if there were only one SM.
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
  double queued_atomics_ns = 0;   // At the busiest place.

  // Of one block, with the GPU to itself: how long its slowest warp waits for loads, how often it does so,
  // and how long its other instructions wait for each other.
  double block_wait_ns = 0;
  double block_far_wait_ns = 0;  // The part of that which is spent beyond L1.
  double block_rounds = 0;
  double block_chain_ns = 0;
  bool has_barriers = false;
};

// Plays the recording through the L1 cache of one SM. `work_out_dram` must have been called.
Demand demand_of(const Recording& recording, const GpuModel& gpu);

}  // namespace coalcheck::timing
