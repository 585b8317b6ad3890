// Turns a launch's Demand into its estimated time.
//
// The GPU's parts overlap only as far as other warps have work for them. So an SM is modelled as a closed
// queueing network. Its customers are the resident blocks or warps, and each waits out its own latency,
// queues for the SM's units, and queues for memory. Mean value analysis solves that exactly.
#pragma once

#include "timing/demand.h"

namespace coalcheck::timing {

struct LaunchTime {
  double ns = 0;
  BusyTimes busy_ns{};
  uint32_t resident_warps = 0;
};

LaunchTime time_of(const Demand& demand, const GpuModel& gpu);

}  // namespace coalcheck::timing
