// Ways to fill a buffer.
#pragma once

#include "launch/launch.h"
#include "ptx/type.h"

namespace coalcheck::launch {

// The bits of the value of a floating-point `type` that is nearest to `value`.
uint64_t float_bits(double value, ptx::Type type);

// These bytes, and zeros after them.
Contents contents_of(std::vector<std::byte> bytes);

// Numbers of `type`, where `element(index)` gives the bits of one.
Contents generated_contents(ptx::Type type, std::function<uint64_t(uint64_t)> element);

// 0, 1, 2 and so on, as numbers of `type`.
Contents iota_contents(ptx::Type type);

// SplitMix64, which can jump to any place in its sequence.
uint64_t random_bits(uint64_t seed, uint64_t index);

// Random integers or reals in [0, limit). The same seed always gives the same values.
Contents random_contents(ptx::Type type, uint64_t limit, uint64_t seed);

}  // namespace coalcheck::launch
