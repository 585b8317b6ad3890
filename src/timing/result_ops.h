#pragma once

#include <vector>

#include "simulate/program.h"

namespace coalcheck::timing {

// For each op, whether it contributes to a stored value or takes part in a floating-point comparison. Such
// ops are a kernel's useful work even if it loads nothing, as when it draws a fractal or random numbers.
// Computing a load's address doesn't count.
std::vector<bool> find_result_ops(const simulate::Program& program);

}  // namespace coalcheck::timing
