#pragma once

#include <vector>

#include "simulate/program.h"

namespace coalcheck::timing {

// For each op, whether it helps to work out a value that is stored, or to decide something by floats. That is
// a kernel's own work even if it loads nothing, as when it draws a fractal or random numbers. Finding the
// address of a load is not.
std::vector<bool> find_result_ops(const simulate::Program& program);

}  // namespace coalcheck::timing
