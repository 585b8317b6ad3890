// An SM holds too few warps to hide the latency of loads, or some SMs have no block at all.
#pragma once

#include "checks/check.h"

namespace coalcheck::checks {

struct LowOccupancy {
  enum class Because { few_blocks, registers, shared_memory };
  Because because = Because::few_blocks;
  uint32_t warps = 0;  // In an SM.
  uint32_t most_warps = 0;
  // What `because` names, as it is and as it should be: blocks, a thread's registers or a block's bytes.
  uint32_t amount = 0;
  uint32_t better_amount = 0;
  uint32_t threads = 0;  // In a block.
  // For too few blocks: the threads that each should have, and the GPU's SMs.
  uint32_t better_threads = 0;
  uint32_t sms = 0;
};

void check_low_occupancy(Launch& launch);

}  // namespace coalcheck::checks
