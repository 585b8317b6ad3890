// Finds the ops that must propagate taint (see machine/taint.h), so that the others run at full speed.
#pragma once

#include "simulate/program.h"

namespace coalcheck::simulate {

// Sets each op's Tracking.
//
// Taint also follows control dependence: the counter of a search loop depends on the data searched. So where
// the sides of a data-dependent branch reconverge, this inserts an op that passes the branch's taint to the
// registers that either side assigns. Stores on either side get no such taint.
void plan_tracking(Program& program);

}  // namespace coalcheck::simulate
