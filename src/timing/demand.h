// The load that a launch puts on each part of the GPU. launch_time.h turns it into a time.
#pragma once

#include "timing/gpu_model.h"
#include "timing/recording.h"

namespace coalcheck::timing {

// Totals over the whole launch, unless a field says otherwise. For a small launch that is scaled up (see
// filling.h), they are the scaled launch's totals divided by `filling.times`.
struct Demand {
  Filling filling;
  double blocks = 0;
  double longest_block = 1;      // As in Recording.
  uint32_t resident_blocks = 1;  // The most that an SM holds.
  uint32_t block_warps = 1;

  Arithmetic arithmetic;
  // These two are busy times, summed over all SMs.
  double l1_ns = 0;
  double port_ns = 0;  // The SM's connection to L2.
  double constant_reads = 0;

  double l2_read_requests = 0;
  double l2_read_sectors = 0;
  double l2_common_sectors = 0;  // Those of them that neighbouring blocks read too.
  double l2_writing_ns = 0;
  double l2_updating_ns = 0;      // By atomics, if they were spread over all of L2.
  std::vector<DramTraffic> dram;  // By array.
  double queued_atomics_ns = 0;   // As Contention::queued_ns.

  // These two are for the slowest warp of a block that has the GPU to itself.
  struct Stall {
    double times = 0;  // Rounds that are in flight together count as one.
    double latency_ns = 0;
    double far_ns = 0;      // The part of that which is spent beyond L1.
    double covered_ns = 0;  // As in WarpPath::Round.
    double spread_ns = 0;   // What the slowest of its loads from DRAM takes beyond that.
  };
  std::vector<Stall> stalls;
  double chain_ns = 0;  // All of its other time.
  bool has_barriers = false;
  Products products = Products::by_warps;
  double overwriting_ns = 0;  // The part of `l2_writing_ns` in which all SMs store to the same places.
  bool is_racing = false;     // As in Contention.
};

// Replays the recording through a model of one SM's caches. `work_out_dram` must have been called.
Demand demand_of(const Recording& recording, const GpuModel& gpu);

}  // namespace coalcheck::timing
