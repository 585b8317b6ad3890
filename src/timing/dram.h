// Estimates the DRAM traffic of the whole grid, which is what misses L2.
//
// Reuse in L2 is between blocks that may be thousands apart, which no affordable sample of blocks would show.
// But in most kernels a block's addresses are the first block's plus a fixed step for each axis of the grid.
// So the first recorded block is replayed at each position, in launch order, through a model of L2. To bound
// the work, only every Nth cache line is simulated, in a cache that is N times smaller.
//
// Where addresses have no fixed steps, reuse is estimated from the bytes accessed and the buffer's span.
#pragma once

#include "timing/gpu_model.h"
#include "timing/recording.h"

namespace coalcheck::timing {

// Sets the DRAM traffic and the distinct bytes of each array in global memory.
void work_out_dram(Recording& recording, const GpuModel& gpu);

}  // namespace coalcheck::timing
