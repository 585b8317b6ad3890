// The read-modify-write operations of atomics and of reducing bulk copies.
#pragma once

#include <mutex>

#include "simulate/lower/emitter.h"

namespace coalcheck::simulate {

// In the order of take_update's names.
enum class Update : size_t {
  add,
  min,
  max,
  bit_and,
  bit_or,
  bit_xor,
  increment,
  decrement,
  exchange,
  compare
};

Update take_update(Emitter& e);

// The element's new value. `replacement` is only for a compare-and-swap.
uint64_t updated(Update update, ptx::Type type, uint64_t old, uint64_t value, uint64_t replacement = 0);

// Held for a whole update of global memory, while blocks run on several workers.
inline std::mutex global_atomics;

}  // namespace coalcheck::simulate
