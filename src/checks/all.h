// The list of checks. Each has a file in causes/, which says how its cause is seen and what it proposes, and
// a file of the same name in report/wording/causes.
#pragma once

#include <array>
#include <variant>

#include "checks/causes/async_copy.h"
#include "checks/causes/atomic_retries.h"
#include "checks/causes/bank_conflict.h"
#include "checks/causes/block_order.h"
#include "checks/causes/chunk_per_thread.h"
#include "checks/causes/constant_divergence.h"
#include "checks/causes/gaps.h"
#include "checks/causes/idle_lanes.h"
#include "checks/causes/local_memory.h"
#include "checks/causes/low_occupancy.h"
#include "checks/causes/narrow_access.h"
#include "checks/causes/old_rules.h"
#include "checks/causes/placement.h"
#include "checks/causes/runs.h"
#include "checks/causes/same_address.h"
#include "checks/causes/scattered.h"
#include "checks/causes/strided.h"
#include "checks/causes/struct_field.h"
#include "checks/causes/swapped_axes.h"
#include "checks/causes/tiny_blocks.h"
#include "checks/causes/wide_broadcast.h"
#include "checks/python/triton_facts.h"
#include "checks/pytorch/change.h"

namespace coalcheck::checks {

// No sample request was available, so there is no cause to tell.
struct Unseen {};

// What a check saw. Its type selects the wording.
using Seen = std::variant<Unseen, SwappedAxes, StructField, ChunkPerThread, Strided, PackedRecords, Runs,
                          Fragment, Placement, Stencil, Scattered, Table, OldRules, SplitSectors,
                          LandingConflict, BankConflict, WideBroadcast, SameWord, SameAddress, TinyBlocks,
                          IdleLanes, NarrowAccess, ConstantDivergence, PrivateArray, Spills, ParameterCopy,
                          LowOccupancy, AtomicRetries, BlockOrder, triton::Unvectorised, triton::SmallBlock,
                          triton::Strided, triton::ShortRuns, triton::SharedLayout, pytorch::Change>;

// These check the accesses that waste sectors or wavefronts. An access goes to the first that applies, and
// each is called once for the accesses that it gets of one buffer.
struct LaneCheck {
  bool (*applies)(const Judged&);
  void (*check)(const Group&, Diagnosis&);
};
inline constexpr auto kLaneChecks = std::to_array<LaneCheck>({
    {has_swapped_axes, check_swapped_axes},
    {is_wide_broadcast, check_wide_broadcast},
    {updates_one_word, check_same_word},
    {has_bank_conflict, check_bank_conflict},
    {leaves_gaps, check_gaps},
    {has_idle_gaps, check_placement},
    {is_badly_placed, check_placement},
    {is_scattered, check_scattered},
    {breaks_old_rules, check_old_rules},
    {splits_sectors, check_split_sectors},
});

// These look at the whole launch, for costs that sector counts don't show. They need a time estimate.
inline constexpr std::array kLaunchChecks = {
    check_tiny_blocks,         check_idle_lanes,       check_narrow_access, check_same_address,
    check_constant_divergence, check_landing_conflict, check_local_memory,  check_low_occupancy,
    check_atomic_retries,      check_block_order,
};

}  // namespace coalcheck::checks
