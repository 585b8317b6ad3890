#include "compare/seeds.h"

#include "launch/contents.h"
#include "support/hash.h"

namespace coalcheck::compare {
namespace {

double real(uint64_t bits, Seed seed) {
  const double unit = static_cast<double>((bits >> 40) + 1) * 0x1p-24;
  if (seed == Seed::whole) return static_cast<double>(bits % 4);
  return seed == Seed::positive ? unit : bits % 8 == 0 ? 0 : 4 * unit - 2;
}

// They are small at first, as an integer may be the length of a loop.
uint64_t integer(uint64_t bits, ptx::Type type, Seed seed) {
  if (seed != Seed::mixed) return 1 + (bits >> 8) % (type.bytes() == 1 ? 255 : 100);
  return bits % 4 == 0 ? 0 : (bits >> 8) % 2000 - (type.is_signed() ? 1000 : 0);
}

uint64_t any_word(uint64_t bits, Seed seed) {
  // Clearing this bit keeps the lower half from being an infinity or a NaN in a 16-bit format.
  constexpr uint64_t kHalfExponentBit = 1 << 14;
  return launch::float_bits(real(bits, seed), ptx::kF32) & ~kHalfExponentBit;
}

}  // namespace

launch::Contents seeded(const std::string& name, const std::optional<launch::ElementType>& type, Seed seed) {
  Hash key;
  for (const char letter : name) key.add(static_cast<uint64_t>(letter));
  const ptx::Type scalar = type ? type->scalar.element() : ptx::kU32;
  const bool is_bool = type && type->spelling == "bool";
  return launch::generated_contents(scalar, [=, is_known = type.has_value()](uint64_t index) {
    const uint64_t bits = launch::random_bits(key.value + static_cast<uint64_t>(seed), index);
    if (is_bool) return bits % 2;
    if (!is_known) return any_word(bits, seed);
    return scalar.is_float() ? launch::float_bits(real(bits, seed), scalar) : integer(bits, scalar, seed);
  });
}

}  // namespace coalcheck::compare
