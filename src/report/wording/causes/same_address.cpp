#include "report/wording/words.h"

namespace coalcheck::report {
namespace {

constexpr const char* kCombineInNumba =
    "Combine the values of the lanes that share an address, as with cuda.shfl_down_sync, and let one of them "
    "update it.";
constexpr const char* kCondition =
    "If the update is a sum, a maximum or the like, and its old value isn't needed";

Advice combine_lanes(const checks::SameAddress& seen, const Context& c) {
  if (c.is(Language::numba)) return {kCombineInNumba};
  if (seen.use >= timing::AtomicUse::extreme) {
    return {
        format("{}, combine the values of the lanes that share an address by that operation, and let one of "
               "them update it.",
               kCondition)};
  }
  if (seen.use == timing::AtomicUse::ticket) {
    return {
        "Let one of the lanes that share an address reserve a range for all, and give each its place in "
        "that.",
        "namespace cg = cooperative_groups;  // <cooperative_groups/scan.h>\n"
        "auto peers = cg::labeled_partition(cg::coalesced_threads(), index);\n"
        "auto before = cg::exclusive_scan(peers, value), start = before;\n"
        "if (peers.thread_rank() == peers.size() - 1) start = atomicAdd(address, before + value);\n"
        "old = peers.shfl(start, peers.size() - 1) + before;"};
  }
  if (seen.lanes > kWarpSize - 1) {
    return {"Combine the warp's values first, and let one lane update the address.",
            "for (int step = 16; step > 0; step /= 2) value += __shfl_down_sync(~0u, value, step);\n"
            "if (threadIdx.x % 32 == 0) atomicAdd(address, value);"};
  }
  return {
      "Combine the values of the lanes that share an address, and let one of them update it.",
      "auto peers = cooperative_groups::labeled_partition(cooperative_groups::coalesced_threads(), index);\n"
      "value = cooperative_groups::reduce(peers, value, cooperative_groups::plus<decltype(value)>());\n"
      "if (peers.thread_rank() == 0) atomicAdd(address, value);"};
}

Advice gather_in_block(const checks::SameAddress& seen, const Context& c) {
  if (c.is(Language::numba)) {
    return {
        "Gather the block's updates in a cuda.shared.array, and after cuda.syncthreads() apply each total "
        "once."};
  }
  if (seen.use >= timing::AtomicUse::extreme) {
    return {
        format("{}, gather the block's updates in shared memory, and after a barrier apply each result to "
               "'{}' once.",
               kCondition, c.name)};
  }
  if (seen.use == timing::AtomicUse::ticket) {
    return {
        format("Let the block's threads take their places from a counter in shared memory, and after a "
               "barrier reserve the block's whole range with one update of '{}'.",
               c.name)};
  }
  return {
      format("Gather the block's updates in shared memory, and after a barrier apply each total to '{}' "
             "once. The more work a block has, the more this gains.",
             c.name)};
}

}  // namespace

template <>
Words words_for(const checks::SameWord&, const Context& c) {
  return words_with(
      c.with_index(c.worst->evidence),
      {c.is(Language::numba) ? kCombineInNumba
                             : "Combine the values of the lanes at one address within the warp, and let one "
                               "of them update it. Or keep several copies of the counters."});
}

template <>
Words words_for(const checks::SameAddress& seen, const Context& c) {
  if (c.is(Language::triton)) {
    return words_with("Many updates go to the same few addresses, and L2 takes them one after another.",
                      {"Combine a program's values before the atomic, with tl.sum for one address or "
                       "tl.histogram for counts. The more each program combines, the more this gains."});
  }
  return {seen.lanes >= 1.5
              ? format("{:.0f} lanes of a warp update one address, and L2 takes them one after another.",
                       seen.lanes)
              : "Many warps update the same few addresses, and L2 takes them one after another.",
          [&](const Remedy& remedy) -> Advice {
            if (c.is(Language::warp)) {
              return {
                  "Sum each block's values first, with wp.tile and wp.tile_sum, and add the total with "
                  "wp.tile_atomic_add."};
            }
            return remedy.kind == RemedyKind::reduce_first ? combine_lanes(seen, c)
                                                           : gather_in_block(seen, c);
          }};
}

}  // namespace coalcheck::report
