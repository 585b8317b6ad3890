// A shortcut for observers that only count. Calling an observer takes longer than executing the request, yet
// most requests repeat an earlier one of the same instruction with all addresses shifted by whole sectors,
// and so cost the same. The observer stores known costs here, and the interpreter sums such requests itself.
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

  // Counts a request and returns true, or returns false if the observer must be called for it.
  bool add(uint64_t its_layout, uint64_t start, uint32_t warp) {
    const Cost<uint8_t> cost = costs[start % kSectorBytes];
    if (its_layout != layout || cost.count == 0 || visits[warp] < visits_to_announce) return false;
    ++visits[warp];
    ++requests;
    total.count += cost.count;
    total.ideal += cost.ideal;
    return true;
  }

  // The observer sets these three. It still sees each warp's first `visits_to_announce` requests.
  uint64_t layout = 0;
  uint32_t visits_to_announce = 0;
  std::array<Cost<uint8_t>, kSectorBytes> costs{};  // By LaneOffsets::start modulo a sector. Zero if unknown.

  uint64_t requests = 0;
  Cost<uint64_t> total;
  Lanes<uint32_t> visits{};  // Requests by warp, including those that the observer counts itself.
};

}  // namespace coalcheck::simulate
