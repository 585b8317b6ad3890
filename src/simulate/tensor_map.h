// A tensor map, which tells cp.async.bulk.tensor where a tensor lies and what box of it to copy.
//
// Programs treat its 128 bytes as opaque, so the layout is our own. The fields and their numbers are those of
// cuTensorMapEncodeTiled. Dimension 0 is the one whose elements are neighbours in memory.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

namespace coalcheck::simulate {

inline constexpr uint32_t kMaxTensorRank = 5;

struct TensorMap {
  // clang-format off
  enum class Element : uint32_t {
    u8, u16, u32, s32, u64, s64, f16, f32, f64, bf16, f32_ftz, tf32, tf32_ftz,
    u4_packed,  // The same in shared memory as in global memory.
    u4_padded,  // In shared memory, each 16 elements are padded to 16 B. So are those of u6_padded.
    u6_padded,
  };
  enum class Interleave : uint32_t { none, by_16, by_32 };
  enum class Swizzle : uint32_t {
    none, span_32, span_64, span_128, span_128_atom_32, span_128_atom_32_flip_8, span_128_atom_64,
  };
  enum class Fill : uint32_t { zeros, nan };  // For elements of the box that lie outside the tensor.
  // clang-format on

  Element element = Element::u8;
  uint32_t rank = 0;
  uint64_t address = 0;
  std::array<uint64_t, kMaxTensorRank> sizes{};
  std::array<uint64_t, kMaxTensorRank - 1> strides_bytes{};  // Of dimension 1 and up.
  std::array<uint32_t, kMaxTensorRank> box{};
  std::array<uint32_t, kMaxTensorRank> element_strides{1, 1, 1, 1, 1};
  Interleave interleave = Interleave::none;
  Swizzle swizzle = Swizzle::none;
  uint32_t l2_promotion = 0;
  Fill fill = Fill::zeros;

  // Both need a valid map. The bits are those in global memory, and the span is 16 without a swizzle.
  uint32_t element_bits() const;
  uint32_t swizzle_span_bytes() const;
};

using EncodedTensorMap = std::array<std::byte, 128>;

// The first of cuTensorMapEncodeTiled's rules that the map breaks, such as "its rank is 6, not from 1 to 5".
std::optional<std::string> find_flaw(const TensorMap& map);

// Neither validates. An invalid map is still invalid after a round trip.
EncodedTensorMap encode(const TensorMap& map);
TensorMap decode_tensor_map(const EncodedTensorMap& bytes);

}  // namespace coalcheck::simulate
