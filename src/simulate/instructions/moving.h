// The handlers that move a warp's values between its registers and memory.
#pragma once

#include "simulate/machine/memory_request.h"

namespace coalcheck::simulate {

struct Mover {
  Handler run;
  // If these are set, the op needs a RoutePlan with them.
  Handler detour = nullptr;
  Handler general = nullptr;
  Handler scattered = nullptr;
};

// For an op whose detail is the operand and whose first input is the address. A load's outputs, or a store's
// further inputs, each take `element_bytes` of the access: 1, 2, 4 or 8.
Mover mover_for(const MemoryOperand& operand, uint32_t element_bytes);

// Tells the warp what a polling op finds in memory.
void note_poll(Warp& warp, const MicroOp& op, const MemoryRequest& request, uint32_t size_bytes,
               LaneMask active);

}  // namespace coalcheck::simulate
