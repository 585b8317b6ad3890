// The cost of one request, computed on the GPU by the lanes that make it. These are the rules of
// types/rules.h written with warp intrinsics, and a GPU test checks that the two agree.
#pragma once

#include "gpu/sanitizer/warp.cuh"

namespace coalcheck::gpu::trace {

constexpr uint32_t kSectorBytes = 32;
constexpr uint32_t kWavefrontBytes = 128;

// Sectors or wavefronts.
struct Cost {
  uint32_t actual;
  uint32_t ideal;
};

// Each set of lanes that share a sector or wavefront costs one. `same` is the mask of this lane's set.
__device__ __forceinline__ Cost cost_of_sets(Warp warp, uint32_t same, uint32_t width_bytes,
                                             uint32_t unit_bytes) {
  const uint32_t actual = __popc(warp.where(is_first_of(same)));
  return {actual, min(actual, (__popc(warp.active) * width_bytes + unit_bytes - 1) / unit_bytes)};
}

__device__ __forceinline__ Cost sectors_of(Warp warp, Word address, uint32_t width_bytes) {
  return cost_of_sets(warp, warp.with_same(address / kSectorBytes), width_bytes, kSectorBytes);
}

// For cp.async.cg: two lanes share a sector only if they copy its halves, in order, to one aligned 32 B.
__device__ __forceinline__ Cost bypassing_sectors_of(Warp warp, Word source, uint32_t target) {
  constexpr uint32_t kHalf = kSectorBytes / 2;
  const uint32_t landing = target / kSectorBytes * kSectorBytes | ((source ^ target) & kHalf);
  return cost_of_sets(warp, warp.with_same(source / kSectorBytes) & warp.with_same(landing), kHalf,
                      kSectorBytes);
}

// The aligned group of `size` lanes that holds this one.
__device__ __forceinline__ uint32_t group_of(uint32_t size) {
  return kAllLanes >> (32 - size) << (lane_id() & ~(size - 1));
}

// `may_pair`: a load wider than 4 B. `queues`: an atomic, whose lanes at one word are serialized.
__device__ __forceinline__ Cost wavefronts_of(Warp warp, uint32_t address, uint32_t width_bytes,
                                              bool may_pair, bool queues) {
  const uint32_t lane = lane_id();
  const uint32_t word_bytes = max(width_bytes, 4U);
  const uint32_t lanes_at_once = kWavefrontBytes / word_bytes;
  const uint32_t turn = lane / lanes_at_once;
  const uint32_t word = address / word_bytes;
  const uint32_t same_word = warp.with_same(word);
  const uint32_t same_bank = warp.with_same(word % lanes_at_once);
  const uint32_t group = group_of(lanes_at_once);

  // A word's wavefront is its rank among the distinct words in its bank.
  const bool distinct = queues | is_first_of(same_word & group);
  const uint32_t ahead = warp.where(distinct) & same_bank & group & ((1U << lane) - 1);
  uint32_t pass = turn * 32 + __popc(ahead) * distinct;
  if (may_pair) {
    const uint32_t both = group_of(2 * lanes_at_once);
    const uint32_t others = warp.active & ~same_word;
    const bool paired = (warp.where(others >> (lane ^ 1) & 1) & both) == 0;
    const bool paired_across = (warp.where(others >> (lane ^ 2) & 1) & both) == 0;
    const bool clear = (warp.where((others & same_bank & both) != 0) & both) == 0;
    pass = (paired | paired_across) & clear ? turn / 2 * 64 : pass;
    pass = (others == 0) & (__popc(warp.active) <= 2 * lanes_at_once) ? 0 : pass;
  }
  return cost_of_sets(warp, warp.with_same(pass), width_bytes, kWavefrontBytes);
}

}  // namespace coalcheck::gpu::trace
