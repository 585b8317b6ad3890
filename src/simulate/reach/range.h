// Arithmetic on sets of integers, for reasoning about many threads at once. A result holds every value that
// the operation can give, and may hold more.
#pragma once

#include <array>
#include <cstdint>

#include "simulate/program.h"

namespace coalcheck::simulate {

// The numbers from `base` up to `base + span`, in steps of 2^step_bits. They wrap around at 2^bits, so one
// range serves for signed and unsigned values. A predicate has one bit.
struct Range {
  uint64_t base = 0;
  uint64_t span = 0;
  uint8_t step_bits = 0;
  uint8_t bits = 32;

  static Range between(uint64_t low, uint64_t high, Width width);
  static Range exactly(uint64_t value, Width width) { return between(value, value, width); }
  static Range anything(Width width) { return between(0, ~uint64_t{0}, width); }

  bool is_exact() const { return span == 0; }
  bool holds(uint64_t value) const;
  bool operator==(const Range&) const = default;
};

// A range that holds both.
Range either(const Range& a, const Range& b);

// The possible results of a Role::compute op for these inputs, according to its Arithmetic.
Range result_of(const MicroOp& op, const std::array<Range, 4>& in);

}  // namespace coalcheck::simulate
