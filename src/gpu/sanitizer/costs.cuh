// What one request costs, worked out by the lanes that make it. These are the rules of model/rules.h in the
// terms of a warp, and a test on the GPU holds the two to the same answers.
#pragma once

#include "gpu/sanitizer/table.h"

namespace coalcheck::gpu::trace {

constexpr uint32_t kSectorBytes = 32;
constexpr uint32_t kWavefrontBytes = 128;
constexpr uint32_t kAllLanes = ~0U;

// Sectors or wavefronts.
struct Cost {
  uint32_t actual;
  uint32_t ideal;
};

__device__ inline uint32_t lane_id() {
  uint32_t lane = 0;
  asm("mov.u32 %0, %%laneid;" : "=r"(lane));
  return lane;
}

// `same` has the lanes that are like this one.
__device__ inline bool is_first_of(uint32_t same) { return __ffs(same) - 1 == lane_id(); }

__device__ inline Cost against_packed(uint32_t actual, uint32_t active, uint32_t width_bytes,
                                      uint32_t unit_bytes) {
  return {actual, min(actual, (__popc(active) * width_bytes + unit_bytes - 1) / unit_bytes)};
}

__device__ inline Cost sectors_of(uint32_t active, Word address, uint32_t width_bytes) {
  const uint32_t same = __match_any_sync(active, address / kSectorBytes);
  return against_packed(__popc(__ballot_sync(active, is_first_of(same))), active, width_bytes, kSectorBytes);
}

// Two lanes share a sector only if they put its halves into one aligned 32 B, and don't swap them.
__device__ inline Cost bypassing_sectors_of(uint32_t active, Word source, uint32_t target) {
  constexpr uint32_t kHalf = kSectorBytes / 2;
  const uint32_t landing = target / kSectorBytes * kSectorBytes | ((source ^ target) & kHalf);
  const uint32_t same = __match_any_sync(active, source / kSectorBytes) & __match_any_sync(active, landing);
  return against_packed(__popc(__ballot_sync(active, is_first_of(same))), active, kHalf, kSectorBytes);
}

// The aligned group of `size` lanes that holds this one.
__device__ inline uint32_t group_of(uint32_t size) {
  return kAllLanes >> (32 - size) << (lane_id() & ~(size - 1));
}

// `may_pair` is for a load of more than 4 B, and `queues` for an atomic.
__device__ inline Cost wavefronts_of(uint32_t active, uint32_t address, uint32_t width_bytes, bool may_pair,
                                     bool queues) {
  const uint32_t lane = lane_id();
  const uint32_t word_bytes = max(width_bytes, 4U);
  const uint32_t lanes_at_once = kWavefrontBytes / word_bytes;
  const uint32_t word = address / word_bytes;
  const uint32_t same_word = __match_any_sync(active, word);
  const uint32_t same_bank = __match_any_sync(active, word % lanes_at_once);
  const uint32_t group = group_of(lanes_at_once);

  // Each distinct word is served in the pass that its place in its bank's queue gives.
  const bool distinct = queues || is_first_of(same_word & group);
  const uint32_t ahead = __ballot_sync(active, distinct) & same_bank & group & ((1U << lane) - 1);
  uint32_t pass = lane / lanes_at_once * 32 + (distinct ? __popc(ahead) : 0);
  if (may_pair) {
    const uint32_t both = group_of(2 * lanes_at_once);
    const uint32_t others = active & ~same_word;
    const bool paired = (__ballot_sync(active, others >> (lane ^ 1) & 1) & both) == 0;
    const bool paired_across = (__ballot_sync(active, others >> (lane ^ 2) & 1) & both) == 0;
    const bool clear = (__ballot_sync(active, (others & same_bank & both) != 0) & both) == 0;
    if ((paired || paired_across) && clear) pass = lane / (2 * lanes_at_once) * 64;
    if (others == 0 && __popc(active) <= 2 * lanes_at_once) pass = 0;
  }
  const uint32_t passes = __popc(__ballot_sync(active, is_first_of(__match_any_sync(active, pass))));
  return against_packed(passes, active, width_bytes, kWavefrontBytes);
}

}  // namespace coalcheck::gpu::trace
