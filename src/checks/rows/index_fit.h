// Recovers an access's index from its sample requests. Nothing is read from the kernel's code, so this works
// alike for the CPU's samples and a GPU's.
#pragma once

#include <optional>
#include <span>

#include "checks/rows/index.h"
#include "checks/rows/lane_map.h"
#include "types/measured.h"

namespace coalcheck::checks {

// Unset if neighbouring lanes follow no rule, as where data decides their addresses.
std::optional<Index> fit_index(std::span<const LaneMap> maps, const MeasuredAccess& access,
                               const MeasuredLaunch& launch);

// The terms that tell the lanes of a warp apart along x, and those that tell groups of up to `lanes` apart.
std::vector<Term> lane_terms(const Index& index, int64_t lanes = 1);

}  // namespace coalcheck::checks
