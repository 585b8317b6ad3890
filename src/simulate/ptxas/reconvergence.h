// Where lanes that diverge at a branch reconverge (its "join"), as ptxas 13.0 arranges it for sm_90.
//
// That is the branch's immediate post-dominator, with two exceptions. Lanes that exit a loop wait after it,
// and the others still reconverge within the iteration. Lanes bound for an early return aren't waited for.
// There are also earlier joins, for the lanes that pass through them: at the body of an `if (a || b)`, and
// after a loop's last exit. A block that ends with `break` has no such join.
#pragma once

#include <map>
#include <vector>

#include "ptx/module.h"

namespace coalcheck::simulate {

// For each branch, the joins of the loops around it, outermost first, and then its own. All are indices of
// instructions.
std::map<uint32_t, std::vector<uint32_t>> find_joins(const ptx::Function& function);

}  // namespace coalcheck::simulate
