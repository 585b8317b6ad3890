// Contention between atomics on global memory, which queue in L2. A sector takes one update at a time. One
// update can cover several of its words, but lanes at the same word are serialized. Neighbouring sectors also
// share the L2 slice that updates them.
#pragma once

#include "timing/gpu_model.h"
#include "timing/recording.h"

namespace coalcheck::timing {

// The time for which the most contended sector or slice is busy. `waves` is the grid's number of waves.
double queued_atomics_ns(const Recording& recording, const Speeds& speeds, double waves);

}  // namespace coalcheck::timing
