// Values for the buffers that a user gave no data. With zeros, nearly any two kernels would be equal.
#pragma once

#include "launch/element_types.h"
#include "launch/launch.h"

namespace coalcheck::compare {

enum class Seed {
  positive,  // Safe for a logarithm, a root or a division.
  mixed,     // With negative numbers and zeros, which take other branches.
  whole,     // Small whole numbers, whose floating-point sums are exact in any order.
};

// The values depend only on the buffer's name and type, so both versions get the same. An unknown type, such
// as a struct, gets words that are ordinary numbers in every floating-point format.
launch::Contents seeded(const std::string& name, const std::optional<launch::ElementType>& type, Seed seed);

}  // namespace coalcheck::compare
