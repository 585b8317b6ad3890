#include "launch/contents.h"

#include <algorithm>
#include <bit>
#include <cassert>
#include <cstring>

#include "ptx/small_float.h"

namespace coalcheck::launch {
namespace {

// `element(index)` gives the bits of one element.
Contents generated(ptx::Type type, auto element) {
  assert(std::has_single_bit(type.bytes()) && type.bytes() <= sizeof(uint64_t));
  return [size = uint64_t{type.bytes()}, element = std::move(element)](uint64_t offset,
                                                                       std::span<std::byte> bytes) {
    for (uint64_t done = 0; done < bytes.size();) {
      const uint64_t within = (offset + done) & (size - 1);
      const uint64_t bits = element((offset + done) >> std::countr_zero(size)) >> 8 * within;
      // A whole word is one instruction. The next element overwrites what is too much.
      if (bytes.size() - done >= sizeof bits) {
        std::memcpy(&bytes[done], &bits, sizeof bits);
      } else {
        std::memcpy(&bytes[done], &bits, bytes.size() - done);
      }
      done += size - within;
    }
  };
}

}  // namespace

uint64_t random_bits(uint64_t seed, uint64_t index) {
  uint64_t bits = seed * 0xd1342543de82ef95 + (index + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return bits ^ bits >> 31;
}

uint64_t float_bits(double value, ptx::Type type) {
  if (type == ptx::kF64) return std::bit_cast<uint64_t>(value);
  if (type == ptx::kF32) return std::bit_cast<uint32_t>(static_cast<float>(value));
  return ptx::encode(value, type.kind, ptx::Rounding::nearest_even, false);
}

Contents contents_of(std::vector<std::byte> bytes) {
  return [held = std::make_shared<const std::vector<std::byte>>(std::move(bytes))](uint64_t offset,
                                                                                   std::span<std::byte> out) {
    const std::span<const std::byte> rest =
        std::span(*held).subspan(std::min<uint64_t>(offset, held->size()));
    std::fill(std::copy_n(rest.begin(), std::min(rest.size(), out.size()), out.begin()), out.end(),
              std::byte{});
  };
}

Contents generated_contents(ptx::Type type, std::function<uint64_t(uint64_t)> element) {
  return generated(type, std::move(element));
}

Contents iota_contents(ptx::Type type) {
  return generated(type, [type](uint64_t index) {
    return type.is_float() ? float_bits(static_cast<double>(index), type) : index;
  });
}

Contents random_contents(ptx::Type type, uint64_t limit, uint64_t seed) {
  return generated(type, [=](uint64_t index) {
    const uint64_t bits = random_bits(seed, index);
    if (!type.is_float()) return bits % limit;
    return float_bits(static_cast<double>(bits >> 40) * 0x1p-24 * static_cast<double>(limit), type);
  });
}

}  // namespace coalcheck::launch
