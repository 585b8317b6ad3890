// What one request costs. Addresses are multiples of the width, as the hardware demands.
#pragma once

#include <algorithm>

#include "types/traffic.h"

namespace coalcheck {

// Of the active lanes that have the same address, only the lowest.
LaneMask first_at_each_address(const Lanes<uint64_t>& addresses, LaneMask active);

// The distinct 32 B sectors that the active lanes touch. Inactive lanes' addresses are ignored.
uint32_t count_sectors(const Lanes<uint64_t>& addresses, LaneMask active);

// One request that touches this many sectors, on sm_60 and later.
inline Traffic sector_traffic(uint32_t sectors, LaneMask active, uint32_t width_bytes) {
  const uint32_t packed = (std::popcount(active) * width_bytes + kSectorBytes - 1) / kSectorBytes;
  return Traffic::of_sectors(1, sectors, std::min(sectors, packed));
}

// One request to global memory, under the rules of `arch`.
Traffic global_traffic(const Lanes<uint64_t>& addresses, LaneMask active, uint32_t width_bytes, Op op,
                       Arch arch);

// One 16 B copy from global to shared memory that bypasses L1, as cp.async.cg does. No cache keeps a sector,
// so two lanes share one only if they put its two halves into one aligned 32 B of shared memory.
Traffic bypassing_copy_traffic(const Lanes<uint64_t>& sources, const Lanes<uint64_t>& targets,
                               LaneMask active);

// These three are for one request to shared memory, under the rules of sm_50 and later.
uint32_t count_wavefronts(const Lanes<uint64_t>& addresses, LaneMask active, uint32_t width_bytes, Op op);

inline Traffic wavefront_traffic(uint32_t wavefronts, LaneMask active, uint32_t width_bytes) {
  constexpr uint32_t kWavefrontBytes = kBanks * kBankBytes;
  const uint32_t packed = (std::popcount(active) * width_bytes + kWavefrontBytes - 1) / kWavefrontBytes;
  return {.requests = 1, .wavefronts = wavefronts, .ideal_wavefronts = std::min(wavefronts, packed)};
}

inline Traffic shared_traffic(const Lanes<uint64_t>& addresses, LaneMask active, uint32_t width_bytes,
                              Op op) {
  return wavefront_traffic(count_wavefronts(addresses, active, width_bytes, op), active, width_bytes);
}

// The boundary on which a run of consecutive words must start to cost its minimum.
uint32_t alignment_bytes(uint32_t width_bytes, Op op, Arch arch);

}  // namespace coalcheck
