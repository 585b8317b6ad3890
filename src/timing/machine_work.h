// Adds to a recording what its blocks did in terms of machine code: instructions for each unit, spills, the
// loops that ptxas makes of some atomics, and where warps wait.
#pragma once

#include "timing/gpu_model.h"
#include "timing/machine_flow.h"
#include "timing/recording.h"

namespace coalcheck::timing {

// By op, summed over the recorded blocks.
struct Executions {
  std::vector<OpCount> all;
  std::vector<OpCount> of_slowest_warps;  // One of each block.
  std::vector<uint32_t> on_data;          // As Arithmetic::on_data.
};

// The recording's totals must still be those of its own blocks, and what is added is too.
void add_machine_work(Recording& recording, const Listing& listing, const simulate::Program& program,
                      const Executions& executions, const Speeds& speeds);

}  // namespace coalcheck::timing
