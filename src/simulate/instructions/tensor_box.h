// Where the bytes of a tensor's box lie, in global memory and in shared memory.
#pragma once

#include <span>
#include <vector>

#include "simulate/tensor_map.h"

namespace coalcheck::simulate {

using TensorCoordinates = std::array<int32_t, kMaxTensorRank>;

// The part of one row of a box that lies within the tensor.
struct BoxRow {
  uint64_t address = 0;
  uint32_t skipped_bytes = 0;  // Of the row, before this part.
  uint32_t size_bytes = 0;
};

// `map` must be valid and not interleaved, and must outlive this object.
class TensorBox {
 public:
  explicit TensorBox(const TensorMap& map);

  // Row `index` of the box at `origin`, which must fall on a byte boundary. As on an H200, a store overruns
  // the tensor's edge to the next multiple of 16 B, but here never past the tensor's last element.
  BoxRow row(const TensorCoordinates& origin, uint64_t index, bool stores) const;

  // Copy whole rows to and from shared memory. `rows` has them back to back. `shared` has `pitch_bytes` for
  // each, and starts at the offset `start` of shared memory, which is a multiple of 128.
  void put(std::span<const std::byte> rows, std::span<std::byte> shared, uint64_t start) const;
  void take(std::span<std::byte> rows, std::span<const std::byte> shared, uint64_t start) const;

  uint64_t row_count = 1;
  uint32_t row_bytes;    // In global memory.
  uint32_t pitch_bytes;  // In shared memory.

 private:
  // Calls `each(offset in the rows, offset in shared memory, length)` for each contiguous piece.
  template <class Each>
  void for_each_piece(uint64_t size_bytes, uint64_t start, Each each) const;

  const TensorMap& map_;
  std::array<uint32_t, kMaxTensorRank> counts_{};  // Of the box's elements that are copied, along each axis.
};

}  // namespace coalcheck::simulate
