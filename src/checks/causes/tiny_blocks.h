// Blocks that are smaller than a warp, or so brief that the GPU can't start them fast enough.
#pragma once

#include "checks/check.h"
#include "types/request.h"

namespace coalcheck::checks {

struct TinyBlocks {
  Dim3 block;
  Dim3 better_block;
  Dim3 better_grid;
};

void check_tiny_blocks(Launch& launch);

}  // namespace coalcheck::checks
