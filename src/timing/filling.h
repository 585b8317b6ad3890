// Recognizes a launch on a small test input, and scales it up to one that fills the GPU.
//
// Few blocks don't make a launch small. A test has few blocks because its input is small, and so ends
// quickly. A launch whose few blocks run for long has enough work to fill the GPU, and is judged unscaled.
#pragma once

#include "timing/demand.h"
#include "timing/recorder.h"

namespace coalcheck::timing {

// `elapsed_ns` is the launch's time, measured or estimated. `kernel` is null where only counts are known.
bool is_small(const Recording& recording, const Kernel* kernel, const GpuModel& gpu, double elapsed_ns);

// Sets Recording::filling so that the grid fills the GPU, and returns the demand at that scale.
Demand fill_gpu(Recording& recording, const GpuModel& gpu);

}  // namespace coalcheck::timing
