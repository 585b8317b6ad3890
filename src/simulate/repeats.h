// Announcing a request takes longer than making it. But most requests are an earlier one of their site, moved
// by whole sectors, and an observer that only counts needs no more than their number. Such an observer gives
// the interpreter one of these for a site, which the interpreter fills in instead of announcing them.
#pragma once

#include "types/request.h"

namespace coalcheck::simulate {

struct Repeats {
  // In sectors or in wavefronts.
  template <class T>
  struct Cost {
    T count = 0;
    T ideal = 0;
  };

  // Adds a request, unless the observer must hear of it. Returns whether it did.
  bool add(uint64_t its_layout, uint64_t start, uint32_t warp) {
    const Cost<uint8_t> cost = costs[start % kSectorBytes];
    if (its_layout != layout || cost.count == 0 || visits[warp] < visits_to_announce) return false;
    ++visits[warp];
    ++requests;
    total.count += cost.count;
    total.ideal += cost.ideal;
    return true;
  }

  // The observer sets these three. The first is as in RequestEvent.
  uint64_t layout = 0;
  uint32_t visits_to_announce = 0;
  std::array<Cost<uint8_t>, kSectorBytes>
      costs{};  // By the remainder of LaneOffsets::start. Zero if unknown.

  uint64_t requests = 0;
  Cost<uint64_t> total;
  Lanes<uint32_t> visits{};  // By warp. The observer adds those that it hears of.
};

}  // namespace coalcheck::simulate
