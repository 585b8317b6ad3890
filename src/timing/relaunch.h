// Tries another block shape, or threads with their axes swapped, by executing the kernel that way.
#pragma once

#include "timing/recorder.h"
#include "types/edit.h"

namespace coalcheck::timing {

// Records the kernel again after a Reshape or a SwapAxes, with the streams of `original`. Unset for any other
// edit, or if the kernel then faults or does different work, as it will if it hard-codes its shape.
std::optional<Recording> relaunch(const Edit& edit, const Kernel& kernel, const Recording& original,
                                  const GpuModel& gpu);

}  // namespace coalcheck::timing
