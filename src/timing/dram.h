// What gets past L2, over the whole grid.
//
// Reuse in L2 is between blocks that may be thousands apart, which no affordable sample of blocks would show.
// But in most kernels every block does what the first one does, moved by a fixed step along each axis of the
// grid. So the first recorded block is played again at each position, in launch order, through a model of L2.
// To bound the work, only every so-many-th line is followed, in a cache that is as many times smaller.
//
// Addresses that move in no such steps are judged by how often they cover the span of their buffer.
#pragma once

#include "timing/gpu_model.h"
#include "timing/recording.h"

namespace coalcheck::timing {

// Sets the DRAM traffic and the distinct bytes of each array in global memory.
void work_out_dram(Recording& recording, const GpuModel& gpu);

}  // namespace coalcheck::timing
