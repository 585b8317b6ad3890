// Lanes share words of 8 or 16 B in shared memory. That is no bank conflict, but it takes fewer wavefronts if
// the lanes that share a word are neighbours.
#pragma once

#include "checks/check.h"

namespace coalcheck::checks {

struct WideBroadcast {
  int words = 0;  // Distinct ones in a request.
  uint64_t wavefronts = 0;
  uint64_t fewest_wavefronts = 0;
};

bool is_wide_broadcast(const Judged& judged);
void check_wide_broadcast(const Group& group, Diagnosis& diagnosis);

}  // namespace coalcheck::checks
