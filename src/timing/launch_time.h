// From what a launch asks of each part to how long it takes.
//
// Parts overlap only as far as other warps have work for them. So an SM is treated as a closed network of
// queues: a few customers, which are its resident blocks or warps, each wait out their latency, queue for the
// SM's units, and queue for memory. Mean value analysis solves that exactly.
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
