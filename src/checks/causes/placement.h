// Lanes take neighbouring elements, but their runs start or end inside a sector. This covers the causes
// misaligned, row_pitch, narrow_block, inactive_lanes and lane_order, which rows/consecutive.cpp tells apart.
#pragma once

#include "checks/check.h"

namespace coalcheck::checks {

struct Placement {};
// A shift moves all accesses to a buffer alike, so it can't align those of a stencil.
struct Stencil {};

bool has_idle_gaps(const Judged& judged);  // A branch leaves gaps between the active lanes.
bool is_badly_placed(const Judged& judged);
void check_placement(const Group& group, Diagnosis& diagnosis);

}  // namespace coalcheck::checks
