// Atomics on global memory queue in L2. A sector takes one update at a time, of as many of its words as one
// request brings, so lanes at one word take a turn each. Neighbouring sectors share the unit that updates
// them.
#pragma once

#include "timing/gpu_model.h"
#include "timing/recording.h"

namespace coalcheck::timing {

// How long the busiest place in L2 is busy. `waves` is how many times the GPU is filled with blocks.
double queued_atomics_ns(const Recording& recording, const Speeds& speeds, double waves);

}  // namespace coalcheck::timing
