#pragma once

#include "simulate/machine/registers.h"

namespace coalcheck::simulate {

// The Taint::step of the result that an op is about to compute. Some input must be tainted in `active`.
uint32_t step_of_result(Registers& registers, const MicroOp& op, LaneMask active);

}  // namespace coalcheck::simulate
