// What one request costs. Addresses are multiples of the width, as the hardware demands.
#pragma once

#include "model/result.h"

namespace coalcheck {

// Of the active lanes that have the same address, only the lowest.
LaneMask first_at_each_address(const Lanes<uint64_t>& addresses, LaneMask active);

// The distinct 32 B sectors that the active lanes touch. Inactive lanes' addresses are ignored.
uint32_t count_sectors(const Lanes<uint64_t>& addresses, LaneMask active);

// One request to global memory, under the rules of `arch`.
Traffic global_traffic(const Lanes<uint64_t>& addresses, LaneMask active, uint32_t width_bytes, Op op,
                       Arch arch);

// One 16 B copy from global to shared memory that bypasses L1, as cp.async.cg does. No cache keeps a sector,
// so two lanes share one only if they put its two halves into one aligned 32 B of shared memory.
Traffic bypassing_copy_traffic(const Lanes<uint64_t>& sources, const Lanes<uint64_t>& targets,
                               LaneMask active);

// One request to shared memory, under the rules of sm_50 and later.
Traffic shared_traffic(const Lanes<uint64_t>& addresses, LaneMask active, uint32_t width_bytes, Op op);

// The boundary on which a run of consecutive words must start to cost its minimum.
uint32_t alignment_bytes(uint32_t width_bytes, Op op, Arch arch);

}  // namespace coalcheck
