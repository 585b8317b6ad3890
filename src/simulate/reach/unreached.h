// Accounts for each access to global memory that no thread executed.
//
// Such an access is dropped if it is an unrolled copy of one that ran, or if no block of the launch can reach
// it. It is reported as unreached if a branch on missing data may have skipped it. Otherwise a block outside
// the sample may reach it: the grid is bisected to find such a block, which is then run. If that search takes
// too long, the access is reported as unreached.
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
  std::vector<Dim3> found_blocks;  // Blocks added to the sample that executed an access that no other had.
};

// `worker` and `counter` hold the log and counts of all blocks so far, and are updated by `sample.add`.
Reach account_for_unreached(const Block& worker, const Counter& counter, Sharing sharing,
                            const SampledBlocks& sample);

}  // namespace coalcheck::simulate
