// Works out how often each part of a kernel's machine code runs, from how often its PTX instructions did.
//
// The CPU executes PTX, but ptxas fuses, expands, unrolls and hoists it. Each machine instruction names the
// PTX instruction that it came from, so each is a vote for the frequency of its basic block. The median vote
// wins, which sets aside the instructions that were moved there.
#pragma once

#include <span>

#include "simulate/facts/graph.h"
#include "simulate/program.h"
#include "types/machine_instruction.h"

namespace coalcheck::timing {

using simulate::kNoNode;

// Of one op, by one warp or summed over several.
struct OpCount {
  uint32_t executed = 0;
  uint32_t idle = 0;  // Those in which its guard held in no lane.

  double active() const { return executed - idle; }
};

class MachineFlow {
 public:
  struct BasicBlock {
    uint32_t first = 0;  // Indices into the listing.
    uint32_t end = 0;
    uint32_t loop = kNoNode;  // The innermost around it.
    bool retries = false;  // ptxas's loop for an atomic. It counts as one pass: see atomics.h for the others.
    bool is_rare = false;  // A slow path that ptxas added, such as for dividing denormal numbers.
  };
  struct Loop {
    uint32_t header = 0;  // These two are basic blocks.
    uint32_t latch = 0;   // The last that branches back.
    std::vector<uint32_t> members;
  };

  MachineFlow(const Listing& machine_code, const simulate::Program& program);

  // By basic block. `counts` are by op.
  std::vector<double> frequencies(std::span<const OpCount> counts) const;

  const Listing& listing;
  std::vector<uint32_t> ops;  // By instruction: the first op of its PTX instruction, or kNoNode.
  std::vector<BasicBlock> blocks;
  std::vector<Loop> loops;  // Inner ones come first.

 private:
  class Poll;

  void find_blocks();
  void find_retries();
  void find_loops();

  const simulate::Program& program_;
  std::vector<uint32_t> block_of_;  // By instruction.
};

}  // namespace coalcheck::timing
