// Where values came from. This is how an address that derives from data that wasn't given, or from another
// block's write, is told from one that is the same on any data and in any order of blocks.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "types/request.h"

namespace coalcheck::simulate {

// A bit for each region whose data is missing, and one for other blocks.
using Sources = uint32_t;
inline constexpr Sources kOtherBlock = 1;
inline constexpr Sources kMissingData = ~kOtherBlock;

// Of a register: the lanes that are tainted, and by what between them.
//
// Where other data would change all of these lanes by the same amount, `step` is a power of two that
// the amount is a multiple of, and else zero. An address with a large enough step costs the same on any data.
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
  // The step, if it holds for all of `active`.
  uint32_t step_of(LaneMask active) const { return (active & ~lanes) == 0 ? step : 0; }
};

// Of a byte of memory. It keeps only one source of missing data.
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
