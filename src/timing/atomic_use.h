#pragma once

#include <cstdint>

namespace coalcheck::timing {

// What an atomic is for, which decides how its updates can be combined.
enum class AtomicUse : uint8_t {
  sum,     // Or unknown.
  ticket,  // A sum whose old value is used, as to claim a place in a list.
  other,   // Such as a maximum, or a loop of compare-and-swap.
};

}  // namespace coalcheck::timing
