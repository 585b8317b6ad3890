#pragma once

#include <cstdint>

#include "ptx/module.h"

namespace coalcheck::timing {

// What an atomic is for, which decides how its updates can be combined.
enum class AtomicUse : uint8_t {
  sum,      // Or unknown.
  ticket,   // A sum whose old value is used, as to claim a place in a list.
  extreme,  // A loop of compare-and-swap that ends early if the old value is larger, or smaller.
  other,    // Such as a maximum, or another such loop.
};

AtomicUse use_of(const ptx::Instruction& atomic, const ptx::Function& function);

// Whether an atomic is a loop of compare-and-swap.
enum class Retries : uint8_t {
  none,
  in_source,  // The kernel's own compare-and-swap, whose loop the CPU executes.
  swapping,   // ptxas makes such a loop, as for a 16-bit type.
  spinning,   // In shared memory ptxas makes a faster one, in which each bank serves one lane in a pass.
};

}  // namespace coalcheck::timing
