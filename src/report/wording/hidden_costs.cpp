#include "report/wording/hidden_costs.h"

#include <fmt/format.h>

#include "report/wording/formulas.h"
#include "support/text.h"

namespace coalcheck::report {
namespace {

std::string shape(Dim3 dim) {
  if (dim.z != 1) return fmt::format("dim3({}, {}, {})", dim.x, dim.y, dim.z);
  return dim.y != 1 ? fmt::format("dim3({}, {})", dim.x, dim.y) : std::to_string(dim.x);
}

const char* word_type(uint32_t bytes) { return bytes >= 16 ? "uint4" : bytes == 8 ? "uint2" : "unsigned"; }

class Explainer {
 public:
  explicit Explainer(Finding& finding) : finding_(finding), name_(identifier(finding.buffer)) {}

  void operator()(const hidden::NarrowAccess& seen) {
    const uint32_t bytes = seen.width_bytes * seen.factor;
    finding_.evidence = fmt::format(
        "Each lane moves {} B, so a request carries {} B at most. Too few bytes are in flight to keep memory "
        "busy.",
        seen.width_bytes, seen.width_bytes * kWarpSize);
    say(RemedyKind::widen,
        fmt::format(
            "Give each thread {0} neighbouring elements, move them as one {1} B word, and launch 1/{0} of "
            "the threads. The word must start at a multiple of {1} B, so {2}.",
            seen.factor, bytes,
            seen.shifted ? "where a run doesn't, load the words around it, and shift it into place with "
                           "__funnelshift_r"
                         : "handle any elements before the first and after the last apart"),
        fmt::format("reinterpret_cast<{}{}*>({})[i]  // in place of {}[{} * i] to {}[{} * i + {}]",
                    seen.loads ? "const " : "", word_type(bytes), name_, name_, seen.factor, name_,
                    seen.factor, seen.factor - 1));
  }

  void operator()(const hidden::IdleLanes& seen) {
    finding_.evidence = fmt::format(
        "Only {:.2g} of a warp's 32 lanes take part in a request, but it takes a whole warp's turn.",
        seen.lanes);
    if (seen.by_branch) {
      return say(RemedyKind::remap,
                 "Few items take this branch. Let one pass append those that do to a list, and a second give "
                 "each thread one item from the list. The gain leaves out what the list costs.");
    }
    say(RemedyKind::remap,
        fmt::format(
            "Give each warp about {:.0f} times the work. If it has one short row or item, give that to one "
            "thread or to a few lanes instead, and launch fewer warps.",
            kWarpSize / seen.lanes));
  }

  void operator()(const hidden::TinyBlocks& seen) {
    const uint64_t threads = seen.block.volume();
    finding_.evidence =
        threads < kWarpSize
            ? fmt::format("A block has {} thread{}, so {} of its warp's 32 lanes are idle.", threads,
                          threads == 1 ? "" : "s", kWarpSize - threads)
            : fmt::format(
                  "A block of {} threads has so little to do that the GPU can't start blocks fast enough.",
                  threads);
    say(RemedyKind::block_shape,
        fmt::format("Launch the same threads in blocks of {}.", seen.better_block.volume()),
        fmt::format("<<<{}, {}>>>", shape(seen.better_grid), shape(seen.better_block)));
    say(RemedyKind::remap,
        fmt::format("Give the work of {} blocks to one block of {} threads, and launch that many fewer.",
                    seen.better_block.volume() / threads, seen.better_block.volume()));
  }

  void operator()(const hidden::SameAddress& seen) {
    finding_.evidence =
        seen.lanes >= 1.5
            ? fmt::format("{:.0f} lanes of a warp update one address, and L2 takes them one after another.",
                          seen.lanes)
            : "Many warps update the same few addresses, and L2 takes them one after another.";
    if (seen.use == hidden::AtomicUse::ticket) return reserve_ranges();
    if (seen.use == hidden::AtomicUse::other) return combine_by_own_operation();
    const bool whole_warp = seen.lanes > kWarpSize - 1;
    say(RemedyKind::reduce_first,
        whole_warp ? "Combine the warp's values first, and let one lane update the address."
                   : "Combine the values of the lanes that share an address, and let one of them update it.",
        whole_warp
            ? "for (int step = 16; step > 0; step /= 2) value += __shfl_down_sync(~0u, value, step);\n"
              "if (threadIdx.x % 32 == 0) atomicAdd(address, value);"
            : "auto peers = cooperative_groups::labeled_partition(cooperative_groups::coalesced_threads(), "
              "index);\n"
              "value = cooperative_groups::reduce(peers, value, "
              "cooperative_groups::plus<decltype(value)>());\n"
              "if (peers.thread_rank() == 0) atomicAdd(address, value);");
    say(RemedyKind::stage,
        fmt::format("Gather the block's updates in shared memory, and after a barrier apply each "
                    "total to '{}' once. The more work a block has, the more this gains.",
                    name_));
  }

  void reserve_ranges() {
    say(RemedyKind::reduce_first,
        "Let one of the lanes that share an address reserve a range for all, and give each its place in "
        "that.",
        "namespace cg = cooperative_groups;  // <cooperative_groups/scan.h>\n"
        "auto peers = cg::labeled_partition(cg::coalesced_threads(), index);\n"
        "auto before = cg::exclusive_scan(peers, value), start = before;\n"
        "if (peers.thread_rank() == peers.size() - 1) start = atomicAdd(address, before + value);\n"
        "old = peers.shfl(start, peers.size() - 1) + before;");
    say(RemedyKind::stage,
        fmt::format(
            "Let the block's threads take their places from a counter in shared memory, and after a barrier "
            "reserve the block's whole range with one update of '{}'.",
            name_));
  }

  void combine_by_own_operation() {
    constexpr const char* kCondition =
        "If the update is a sum, a maximum or the like, and its old value isn't needed";
    say(RemedyKind::reduce_first, fmt::format("{}, combine the values of the lanes that share an address by "
                                              "that operation, and let one of them "
                                              "update it.",
                                              kCondition));
    say(RemedyKind::stage, fmt::format("{}, gather the block's updates in shared memory, and after a barrier "
                                       "apply each result to '{}' once.",
                                       kCondition, name_));
  }

  void operator()(const hidden::ConstantDivergence& seen) {
    finding_.evidence =
        fmt::format("A warp reads {:.0f} different addresses of constant memory, which serves one at a time.",
                    seen.addresses);
    say(RemedyKind::move_to_global,
        fmt::format("Declare '{}' __device__ in place of __constant__, so that L1 serves the lanes together. "
                    "cudaMemcpyToSymbol fills it as before.",
                    name_));
  }

  void operator()(const hidden::PrivateArray& seen) {
    finding_.evidence = fmt::format(
        "A thread's own array{} is indexed by a value that is known only at run time, so it lives in local "
        "memory, and each store to it goes to L2.",
        seen.bytes == 0 ? "" : " of " + format_bytes(seen.bytes));
    const std::string if_table = seen.may_be_table
                                     ? "If it is a table of constants, declare it static const, so that all "
                                       "threads read one copy. Otherwise, index"
                                     : "Index";
    say(RemedyKind::constant_index,
        if_table +
            " it only by constants, so that it stays in registers: unroll the loops over it, and make their "
            "bounds and any offset template arguments. Where an index can't be made constant, an unrolled "
            "loop over all elements can pick the one with j == index, for less gain.",
        "#pragma unroll");
  }

  void operator()(const hidden::Spills& seen) {
    finding_.evidence =
        fmt::format("A thread needs more than its {} registers, so ptxas keeps {} of it in local memory.",
                    seen.registers, format_bytes(seen.bytes));
    say(RemedyKind::constant_index,
        "Allow more registers, by a looser __launch_bounds__ or -maxrregcount, or keep fewer values at once, "
        "by a smaller tile for each thread or less unrolling.");
  }

  void operator()(const hidden::LandingConflict& seen) {
    finding_.evidence = fmt::format(
        "The asynchronous copy's lanes land {}in the same banks of shared memory: {:.3g} wavefronts where "
        "{:.3g} would do.",
        seen.row_bytes == 0 ? "" : fmt::format("{} B apart, ", seen.row_bytes), seen.wavefronts,
        seen.ideal_wavefronts);
    const uint64_t elements = seen.row_bytes / seen.width_bytes;
    say(RemedyKind::pad, fmt::format("Pad each row of '{}' by {} B: rows of {} + 1 elements of {} B.", name_,
                                     seen.width_bytes, elements, seen.width_bytes));
    say(RemedyKind::remap,
        fmt::format("Let neighbouring lanes copy to neighbouring elements of '{}'.", name_));
  }

  void operator()(const hidden::FewWarps& seen) {
    using Because = hidden::FewWarps::Because;
    const auto explain = [&](const std::string& reason, const std::string& advice,
                             const std::string& code = "") {
      finding_.evidence = fmt::format(
          "{}, so an SM holds {} of the {} warps that it could. That is too few to hide the "
          "time that loads take.",
          reason, seen.warps, seen.most_warps);
      say(RemedyKind::more_warps, advice, code);
    };
    if (seen.because == Because::few_blocks) {
      const uint64_t threads = uint64_t{seen.amount} * seen.threads;
      const std::string grid =
          fmt::format("The grid has {} block{}", seen.amount, seen.amount == 1 ? "" : "s");
      explain(grid, fmt::format(
                        "Launch more blocks: spread the same work over at least {} blocks of {} threads. If "
                        "the steps of a thread's loop don't depend on each other, deal them out to {} "
                        "threads, and combine any sums. If they do, only more input for each launch helps.",
                        seen.better_amount, seen.better_threads,
                        (uint64_t{seen.better_amount} * seen.better_threads + threads - 1) / threads));
      if (seen.amount < seen.sms) {
        finding_.evidence =
            fmt::format("{} of {} thread{}, which leaves {} of the GPU's {} SMs idle.", grid, seen.threads,
                        seen.threads == 1 ? "" : "s", seen.sms - seen.amount, seen.sms);
      }
    } else if (seen.because == Because::registers) {
      explain(fmt::format("A thread takes {} registers", seen.amount),
              fmt::format("Keep fewer values in a thread, or have it issue more loads before it uses any. A "
                          "full SM leaves it {} registers. The bounds below enforce that, but ptxas may then "
                          "spill, so the gain is the most to hope for.",
                          seen.better_amount),
              fmt::format("__launch_bounds__({}, {})", seen.threads,
                          seen.most_warps / ((seen.threads + kWarpSize - 1) / kWarpSize)));
    } else {
      explain(fmt::format("A block takes {} of shared memory", format_bytes(seen.amount)),
              fmt::format("Take at most {} for a block of this size, or give the block more threads.",
                          format_bytes(seen.better_amount)));
    }
  }

 private:
  void say(RemedyKind kind, const std::string& text, const std::string& code = "") {
    for (Remedy& remedy : finding_.remedies) {
      if (remedy.kind != kind) continue;
      remedy.text = text;
      remedy.code = code;
    }
  }

  Finding& finding_;
  const std::string name_;
};

}  // namespace

void explain(const HiddenCost& seen, Finding& finding) { std::visit(Explainer(finding), seen); }

void add_need_for_new_indexing(Remedy& remedy) {
  remedy.text +=
      " The kernel relies on the shape that its blocks have now, so its indexing must change with it.";
  remedy.code.clear();
}

std::string more_work_for_each_thread(uint32_t factor) {
  return fmt::format(
      "Also give each thread {0} times the elements, in wider accesses, and launch 1/{0} of the threads: "
      "without that it gains nothing.",
      factor);
}

}  // namespace coalcheck::report
