// How a stream's addresses move from one block to the next.
#pragma once

#include "timing/recording.h"

namespace coalcheck::timing {

struct BlockSteps {
  // The address change for a step of one in blockIdx.x, y and z. Set only if all recorded blocks agree.
  std::optional<std::array<int64_t, 3>> bytes;
  // The mean address change of a lane between the first block and a neighbour. Unset if none was recorded.
  std::optional<double> usual_distance_bytes;
  // The same on average over the grid, in which blocks may stay at an address for a while. Zero if unknown.
  double drift_bytes = 0;
  double request_span_bytes = 0;  // From the lowest address of its first request to the highest.
};

// By stream, measured from the first recorded block.
std::vector<BlockSteps> find_block_steps(const Recording& recording);

}  // namespace coalcheck::timing
