// Tries another block shape, or threads with their axes swapped, by executing the kernel that way.
#pragma once

#include "timing/recorder.h"
#include "types/edit.h"

namespace coalcheck::timing {

// The recording of the same work after a Reshape or a SwapAxes, with the streams of `original`. Nothing if
// the edit is another, or the kernel then faults or does other work, as it will if its code fixes the shape.
std::optional<Recording> relaunch(const Edit& edit, const Kernel& kernel, const Recording& original,
                                  const GpuModel& gpu);

}  // namespace coalcheck::timing
