// Few lanes of each warp take part in its loads, as when a warp is given a short row.
#pragma once

#include "checks/check.h"

namespace coalcheck::checks {

struct IdleLanes {
  double lanes = 0;        // Those that take part in an average request.
  bool by_branch = false;  // A branch picks them, so they lie anywhere in the warp.
};

void check_idle_lanes(Launch& launch);

}  // namespace coalcheck::checks
