// The floating-point formats narrower than a float. Every value of theirs is exactly a float.
#pragma once

#include <bit>
#include <cstdint>

#include "ptx/type.h"

namespace coalcheck::ptx {

// The first four are in the order of PTX's modifiers .rn, .rz, .rm and .rp.
enum class Rounding : uint32_t { nearest_even, toward_zero, down, up, nearest_away };

// These four have no branches, so that they are vectorized.
inline float from_bfloat(uint32_t bits) { return std::bit_cast<float>(bits << 16); }

inline float from_half(uint32_t bits) {
  const uint32_t magnitude = (bits & 0x7fff) << 13;
  const uint32_t normal = magnitude + (magnitude >= 0x0f800000 ? 0x70000000 : 0x38000000);
  const auto subnormal = std::bit_cast<uint32_t>(std::bit_cast<float>(magnitude + 0x38800000) - 0x1p-14F);
  return std::bit_cast<float>((bits & 0x8000) << 16 | (magnitude < 0x00800000 ? subnormal : normal));
}

inline uint32_t to_bfloat(float value) {
  const auto bits = std::bit_cast<uint32_t>(value);
  return (bits & 0x7fffffff) > 0x7f800000 ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

inline uint32_t to_half(float value) {
  const uint32_t magnitude = std::bit_cast<uint32_t>(value) & 0x7fffffff;
  const uint32_t normal = (magnitude - 0x38000000 + 0xfff + (magnitude >> 13 & 1)) >> 13;
  // Adding 0.5 aligns the float's last bit with that of a subnormal half, and so rounds to it.
  const uint32_t subnormal = std::bit_cast<uint32_t>(std::bit_cast<float>(magnitude) + 0.5F) - 0x3f000000;
  const uint32_t finite = magnitude < 0x38800000 ? subnormal : normal < 0x7c00 ? normal : 0x7c00;
  return magnitude > 0x7f800000 ? 0x7fff : (std::bit_cast<uint32_t>(value) >> 16 & 0x8000) | finite;
}

// The value of the low bits of `bits` in any of these formats, or as a float.
float decode(uint32_t bits, Type::Kind kind, uint32_t width_bits);

// `value` in the format of a half, a bfloat, a tf32 or one of the 8-bit kinds.
uint32_t encode(double value, Type::Kind kind, Rounding rounding, bool saturate);

}  // namespace coalcheck::ptx
