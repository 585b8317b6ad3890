// The loops that ptxas unrolls. The rule was found by compiling loops with ptxas 13.0 for sm_90.
#pragma once

#include <optional>

#include "ptx/module.h"

namespace coalcheck::simulate {

// A branch-free loop body that adds a constant to a counter, compares it with a fixed bound, and repeats.
struct CountedLoop {
  uint32_t first = 0;  // These three are indices of instructions.
  uint32_t test = 0;
  uint32_t branch = 0;
  ptx::Operand counter;
  ptx::Operand bound;
  int64_t step = 0;
  bool includes_bound = false;
};

// The loop that ends with the instruction at `branch`, if there is one and ptxas unrolls it.
std::optional<CountedLoop> find_unrolled_loop(const ptx::Function& function, uint32_t branch);

}  // namespace coalcheck::simulate
