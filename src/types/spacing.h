#pragma once

#include "types/request.h"

namespace coalcheck {

// Whether each of the 32 addresses is `step` more than the one before. It is the usual case, and far quicker
// to tell than anything else about a request, so the hot paths ask this first.
inline bool is_evenly_spaced(const Lanes<uint64_t>& addresses, uint64_t step) {
  uint64_t differences = 0;
  uint64_t expected = addresses[0];
  for (const uint64_t address : addresses) {
    differences |= address ^ expected;
    expected += step;
  }
  return differences == 0;
}

}  // namespace coalcheck
