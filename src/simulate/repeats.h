// A shortcut for observers that only count. Calling an observer takes longer than executing the request, yet
// most requests repeat an earlier one of the same instruction with all addresses shifted by whole sectors,
// and so cost the same. The observer marks those whose cost it knows, and the interpreter counts them itself.
#pragma once

#include "types/request.h"

namespace coalcheck::simulate {

struct Repeats {
  // Counts a request and returns true, or returns false if the observer must be called for it.
  bool add(uint64_t its_layout, uint64_t start, uint32_t warp) {
    uint64_t& count = counts[start % kSectorBytes];
    if (its_layout != layout || count == 0 || visits[warp] < visits_to_announce) return false;
    ++visits[warp];
    ++count;
    return true;
  }

  // The observer sets these two. It still sees each warp's first `visits_to_announce` requests.
  uint64_t layout = 0;
  uint32_t visits_to_announce = 0;
  Lanes<uint32_t> visits{};  // Requests by warp, including those that the observer counts itself.
  // By the request's start modulo a sector, without its site's shift: one more than the number of repeats.
  // The observer sets an entry to one when it knows the cost.
  std::array<uint64_t, kSectorBytes> counts{};
};

}  // namespace coalcheck::simulate
