// Values that share a register, such as the halves of an f16x2.
#pragma once

#include "simulate/lower/emitter.h"

namespace coalcheck::simulate {

// For handlers: the value of the `bits` bits from `shift` up.
constexpr int32_t extended_field(uint32_t packed, uint32_t shift, uint32_t bits, bool is_signed) {
  const uint32_t top = packed >> shift << (32 - bits);
  return is_signed ? static_cast<int32_t>(top) >> (32 - bits) : static_cast<int32_t>(top >> (32 - bits));
}

// Field `n` of `bits` bits, in the low bits of a word. The bits above it are undefined.
Value field_of(Emitter& e, Value packed, uint32_t n, uint32_t bits);

// Concatenates the low `bits` of each value, with the first in the lowest bits.
Value pack(Emitter& e, std::span<const Value> fields, uint32_t bits);

// Calls `each` with the matching elements of the inputs, and packs its results.
template <class Each>
Value map_elements(Emitter& e, ptx::Type type, const std::vector<Value>& inputs, Each each) {
  if (type.elements == 1) return each(inputs);
  std::vector<Value> results;
  for (uint32_t n = 0; n < type.elements; ++n) {
    std::vector<Value> elements = inputs;
    for (Value& element : elements) {
      element = e.extend(field_of(e, element, n, type.element_bits), type.element());
    }
    results.push_back(each(elements));
  }
  return pack(e, results, type.element_bits);
}

// Operands 1 and up, each of `type`.
std::vector<Value> read_inputs(Emitter& e, ptx::Type type);

}  // namespace coalcheck::simulate
