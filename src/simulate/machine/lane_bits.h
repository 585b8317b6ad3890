// Conversions between a lane mask and per-lane values, written so that compilers vectorize them well.
// A table of the bits is quicker than shifting by the lane, which SSE2 can't do at all.
#pragma once

#include "types/request.h"

namespace coalcheck::simulate {

template <class T>
alignas(64) inline constexpr Lanes<T> kLaneBits = [] {
  Lanes<T> bits{};
  for (uint32_t lane = 0; lane < kWarpSize; ++lane) bits[lane] = T{1} << lane;
  return bits;
}();

// All ones if `lane` is in the mask, and otherwise zero. T is unsigned.
template <class T>
T spread(LaneMask mask, uint32_t lane) {
  return (mask & kLaneBits<T>[lane]) == kLaneBits<T>[lane] ? ~T{0} : 0;
}

// The mask of lanes for which `holds(lane)`. It is fastest if `Bits` is as wide as the values compared.
template <class Bits = uint32_t, class Holds>
LaneMask lanes_where(Holds holds) {
  Bits mask = 0;
  for (uint32_t lane = 0; lane < kWarpSize; ++lane) mask |= kLaneBits<Bits>[lane] & (0 - Bits{holds(lane)});
  return static_cast<LaneMask>(mask);
}

}  // namespace coalcheck::simulate
