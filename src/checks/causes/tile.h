// Searches for the padding or swizzle that removes an array's bank conflicts. One that cures its loads may
// spoil its stores, so each candidate is tried on the samples of every access to the array.
#pragma once

#include "checks/group.h"

namespace coalcheck::checks {

struct TileLayouts {
  std::optional<edit::Pad> padding;
  std::optional<edit::Swizzle> swizzle;
};

// The best of each kind, if it removes enough of the conflicts.
TileLayouts best_layouts(const Group& group, const Situation& situation, bool filled_past_l1);

}  // namespace coalcheck::checks
