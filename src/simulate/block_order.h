#pragma once

#include <cstdint>
#include <vector>

#include "types/request.h"

namespace coalcheck::simulate {

// The order in which to sample a grid's blocks, such that every prefix is a fair sample. The "landmarks" come
// first: blocks at the origin, the corners and the centre. The rest follow, spread evenly over the grid.
class SampleOrder {
 public:
  explicit SampleOrder(Dim3 grid);

  // The linear index of the block at this position in the order.
  uint64_t operator[](uint64_t ordinal) const;
  // The inverse of operator[].
  uint64_t ordinal_of(uint64_t block) const;

 private:
  uint64_t total_;
  uint64_t stride_;
  uint64_t inverse_stride_ = 0;
  std::vector<uint64_t> landmarks_;
  std::vector<uint64_t> skipped_steps_;  // Sorted. The multiples of `stride_` that would repeat a landmark.
};

}  // namespace coalcheck::simulate
