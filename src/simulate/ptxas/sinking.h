// For sm_90, ptxas 13.0 moves a load past a branch if only one side uses its value. Lanes that go the other
// way then make no access. nvcc does the same for most loads, but not for those with uses in several blocks.
#pragma once

#include "ptx/module.h"

namespace coalcheck::simulate {

// Returns the function with each such load moved down past its branch. The results are unchanged: no load
// passes a store, a barrier or a write to a register that it uses.
ptx::Function with_loads_sunk(ptx::Function function);

}  // namespace coalcheck::simulate
