#pragma once

#include <cstdint>
#include <vector>

#include "types/request.h"

namespace coalcheck::simulate {

// An order of all of a grid's blocks, of which any beginning is a fair sample: first the blocks at the
// origin, the corners and the centre, then the rest, spread evenly.
class SampleOrder {
 public:
  explicit SampleOrder(Dim3 grid);

  // The linear index of the block that comes at this place.
  uint64_t operator[](uint64_t ordinal) const;
  // The place of the block with this linear index.
  uint64_t ordinal_of(uint64_t block) const;

 private:
  uint64_t total_;
  uint64_t stride_;
  uint64_t inverse_stride_ = 0;
  std::vector<uint64_t> landmarks_;
  std::vector<uint64_t> skipped_steps_;  // Rising: those at which striding meets a landmark.
};

}  // namespace coalcheck::simulate
