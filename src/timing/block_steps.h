// How a stream's addresses move from one block to the next.
#pragma once

#include "timing/recording.h"

namespace coalcheck::timing {

struct BlockSteps {
  // Bytes for each of blockIdx.x, y and z. Set only if every recorded block agrees.
  std::optional<std::array<int64_t, 3>> bytes;
  // How far lanes move from the first block to its neighbour in x, on average. Unset if they weren't seen.
  std::optional<double> usual_distance_bytes;
};

// By stream, measured from the first recorded block.
std::vector<BlockSteps> find_block_steps(const Recording& recording);

}  // namespace coalcheck::timing
