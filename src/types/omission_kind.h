// The things that a launch may do and that no coalescing rule covers. src/wording/omissions.cpp words them.
// They have a header of their own so that adding one rebuilds little.
#pragma once

#include "types/enum_names.h"

namespace coalcheck {

COALCHECK_NAMED_ENUM(OmissionKind, texture_fetch, surface_access, local_memory, bulk_copy, warpgroup_operands,
                     child_launch,
                     table_full,  // A trace had no room for some instructions.
                     cut_short,   // A trace ran into its time limit.
                     no_access);  // A GPU ran the kernel, and saw no lane touch global memory.

}  // namespace coalcheck
