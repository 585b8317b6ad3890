// Tells a small test from a real launch, and lets the test stand for a launch that fills the GPU.
//
// Few blocks don't make a launch small. A test has few because its input is small, and then it is soon over.
// A launch that keeps a few blocks busy for long has the work to fill the GPU, and is judged as it is.
#pragma once

#include "timing/demand.h"
#include "timing/recorder.h"

namespace coalcheck::timing {

// `elapsed_ns` is the launch's time, measured or estimated. `kernel` is null where only counts are known.
bool is_small(const Recording& recording, const Kernel* kernel, const GpuModel& gpu, double elapsed_ns);

// Sets the recording's filling, and returns its demand with that.
Demand fill_gpu(Recording& recording, const GpuModel& gpu);

}  // namespace coalcheck::timing
