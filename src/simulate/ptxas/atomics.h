// Which atomics in shared memory make one update for all lanes at an address, as ptxas 13.0 has it for sm_90.
//
// The hardware can count the lanes at an address, which ptxas uses for adding 1 if the result is unused.
// Floats and 64-bit integers have no native add, so ptxas emits a compare-and-swap loop. And where ptxas can
// prove that all lanes have one address, it reduces their values within the warp first.
#pragma once

#include <vector>

#include "ptx/module.h"

namespace coalcheck::simulate {

// For an `atom` or a `red` with all of its operands. `used` and `varying` are as in register_facts.h.
bool combines_lanes(const ptx::Instruction& atomic, ptx::Type type, const std::vector<bool>& used,
                    const std::vector<bool>& varying);

}  // namespace coalcheck::simulate
