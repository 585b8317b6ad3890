// What cp.async loses at its destination in shared memory, although it reads whole sectors.
#pragma once

#include "checks/check.h"

namespace coalcheck::checks {

// The halves of a sector are copied to separate places. A copy that bypasses L1 then fetches it twice.
struct SplitSectors {};

bool splits_sectors(const Judged& judged);
void check_split_sectors(const Group& group, Diagnosis& diagnosis);

// Bank conflicts where an asynchronous copy lands.
struct LandingConflict {
  double wavefronts = 0;
  double ideal_wavefronts = 0;
  uint32_t width_bytes = 0;
  uint64_t row_bytes = 0;  // From one lane to the next. Zero if they aren't evenly spaced.
};

void check_landing_conflict(Launch& launch);

}  // namespace coalcheck::checks
