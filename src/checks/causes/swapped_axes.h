// threadIdx.x picks the row and another axis the column, so a warp walks down a column. Exchanging the two
// changes every access, so this check looks at the whole kernel and not at one buffer.
#pragma once

#include <span>

#include "checks/check.h"
#include "checks/rows/index.h"

namespace coalcheck::checks {

struct SwappedAxes {
  Axis row_axis = Axis::thread_y;  // The one that runs along memory now.
  bool transposes = false;         // Exchanging the axes would spoil about as many requests as it cures.
};

// Sets `swapped` on the accesses that the exchange would coalesce.
void mark_swapped_axes(std::span<Judged> kernel);

bool has_swapped_axes(const Judged& judged);
void check_swapped_axes(const Group& group, Diagnosis& diagnosis);

}  // namespace coalcheck::checks
