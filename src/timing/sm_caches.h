// The caches as a few co-resident blocks see them: L1, and their share of L2. Modelling L2 here catches lines
// that are evicted between two uses by one block, which timing/dram.h treats as a single use.
#pragma once

#include <span>

#include "timing/demand.h"

namespace coalcheck::timing {

struct Played {
  const RecordedRequest* request;
  uint32_t block;  // Among the recording's.
  uint32_t missed_sectors = 0;
  uint32_t missed_lines = 0;  // With those that another warp has missed, and that are still on their way.
};

// Sums for one array, over the whole launch.
struct ArrayUse {
  double l2_read_requests = 0;
  double l2_read_sectors = 0;
  double l2_common_sectors = 0;       // Those of them that neighbouring blocks read too.
  double l2_overwritten_sectors = 0;  // Those that neighbouring blocks store to as well.
  double l2_updated_sectors = 0;
};

// The lines of each cache that the requests' blocks have between them.
struct CacheRoom {
  double l1_lines = 0;
  double l2_lines = 0;
};

// Sorts the requests into the order in which they are made, sets their misses, and adds to `demand` and
// `uses`.
void play_through_caches(std::span<Played> requests, CacheRoom room, const Recording& recording,
                         const Speeds& speeds, Demand& demand, std::vector<ArrayUse>& uses);

}  // namespace coalcheck::timing
