// Accounts for each access to global memory that no thread executed.
//
// It is left out if it is a copy of one that ran, as unrolling makes, or if no block of the launch can get to
// it. It is listed if missing data may be what kept threads away. Otherwise a block outside the sample may
// get there: the grid is halved again and again to find one, which is then run. If that takes too long, it is
// listed.
#pragma once

#include <functional>

#include "simulate/count/counter.h"
#include "simulate/machine/block.h"
#include "simulate/sharing.h"
#include "types/measured.h"

namespace coalcheck::simulate {

// The blocks that have run.
struct SampledBlocks {
  bool is_whole_launch = false;
  std::function<bool(Dim3)> holds;
  // Runs one more. Returns false instead if no more can be run.
  std::function<bool(Dim3)> add;
};

struct Reach {
  std::vector<Unreached> unreached;
  std::vector<Dim3> found_blocks;  // Those that were added to the sample, and got to something new.
};

// `worker` and `counter` hold what all blocks so far have shown, and hear of those that `sample` adds.
Reach account_for_unreached(const Block& worker, const Counter& counter, Sharing sharing,
                            const SampledBlocks& sample);

}  // namespace coalcheck::simulate
