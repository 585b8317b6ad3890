// Blocks that share data run so far apart that L2 loses it in between.
#pragma once

#include "checks/check.h"

namespace coalcheck::checks {

// For one buffer, in the whole launch.
struct BlockOrder {
  double distinct_bytes = 0;
  double dram_bytes = 0;  // Those that are read.
  uint32_t blocks_apart = 0;
};

void check_block_order(Launch& launch);

}  // namespace coalcheck::checks
