// Taint tracking. A value is tainted if it derives from missing data (a buffer that the user gave no contents
// for) or from another block's write. An untainted address is the same on any data and in any block order.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "types/request.h"

namespace coalcheck::simulate {

// The causes of taint: a bit for each region whose data is missing, and one for other blocks' writes.
using Sources = uint32_t;
inline constexpr Sources kOtherBlock = 1;
inline constexpr Sources kMissingData = ~kOtherBlock;

// A register's taint: which lanes are tainted, and the union of their sources.
//
// If other data would shift all tainted lanes by the same amount, that amount is a multiple of `step`, a
// power of two. Otherwise `step` is zero. An address with a large enough step costs the same on any data.
struct Taint {
  static constexpr uint32_t kMostStepBits = 31;

  LaneMask lanes = 0;
  Sources sources = 0;
  uint32_t step = 0;

  Taint within(LaneMask mask) const { return {lanes & mask, (lanes & mask) != 0 ? sources : 0, step}; }
  Taint operator|(Taint other) const {
    return {lanes | other.lanes, sources | other.sources,
            lanes == 0         ? other.step
            : other.lanes == 0 ? step
                               : 0};
  }
  void assign(LaneMask mask, Taint value) { *this = within(~mask) | value.within(mask); }
  Taint varied() const { return {lanes, sources, 0}; }
  Taint alike(uint32_t step_bits) const { return {lanes, sources, 1U << std::min(step_bits, kMostStepBits)}; }
  // The step, if all of `active` are tainted. Otherwise zero.
  uint32_t step_of(LaneMask active) const { return (active & ~lanes) == 0 ? step : 0; }
};

// The taint of one byte of memory. It keeps only one source of missing data.
struct Mark {
  uint32_t missing : 5 = 0;  // The number of its bit in Sources, or zero.
  uint32_t other_block : 1 = 0;
  uint32_t writer : 26 = 0;  // The block that wrote the byte, counted from 1.

  static Mark of(Sources sources, uint32_t writer) {
    const auto missing = static_cast<uint32_t>(std::countr_zero(sources & kMissingData));
    return {missing & 31U, sources & kOtherBlock, writer & 0x3ffffffU};
  }
  Sources sources(uint32_t reader) const {
    const bool foreign = other_block != 0 || (writer != 0 && writer != (reader & 0x3ffffffU));
    return (1U << missing & kMissingData) | (foreign ? kOtherBlock : 0);
  }
};

}  // namespace coalcheck::simulate
