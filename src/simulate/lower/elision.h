// Finds the ops that a warp needn't execute each time it passes them. In a short kernel, they are over half.
//
// They stay in the program and count as steps, and executing one does no harm. So the analyses, the observers
// and the tracking of taint see the whole kernel, and only the interpreter's straight runs leave them out.
#pragma once

#include "simulate/program.h"

namespace coalcheck::simulate {

// By slot, whether every lane writes the register before it is read, so that its first value can't matter.
std::vector<bool> find_surely_written(const Program& program);

// Sets each op's `elision` and each route's `key` and `feeders`. The ops must be final.
void plan_elisions(Program& program, const std::vector<bool>& surely_written);

}  // namespace coalcheck::simulate
