#pragma once

#include "simulate/program.h"

namespace coalcheck::simulate {

// Fills in the fields that are derived from others to speed up execution: an op's `first_out`, `first_ins`,
// `straight_ops` and `ops_before_shared_store`, a route's `address` and `layout`, and the list of kept ops.
// The ops and the homes must be final.
void add_shortcuts(Program& program);

}  // namespace coalcheck::simulate
