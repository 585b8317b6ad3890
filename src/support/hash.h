#pragma once

#include <cstdint>

namespace coalcheck {

// A running hash of words, which is the same in every process.
struct Hash {
  uint64_t value = 0;

  Hash& add(uint64_t word) {
    value = (value + word + 1) * 0x9e3779b97f4a7c15;
    value ^= value >> 29;
    return *this;
  }
  Hash& add(const void* address) { return add(reinterpret_cast<uintptr_t>(address)); }
};

}  // namespace coalcheck
