// For sm_90, ptxas 13.0 unrolls short counted loops again, even those that nvcc has unrolled already. A warp
// then runs the iterations in fours while any lane has four left, then two, then one. Where trip counts
// differ, this changes which lanes make a request together.
#pragma once

#include "ptx/module.h"

namespace coalcheck::simulate {

// Returns the function with each such loop entered three times, once for each of those stages. Each lane
// still makes the same iterations in the same order, since the loop's own test ends every stage.
ptx::Function with_loops_regrouped(const ptx::Function& function);

}  // namespace coalcheck::simulate
