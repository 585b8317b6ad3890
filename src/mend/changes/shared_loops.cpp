// Where each thread walks along a row or a chunk of its own, lets several neighbouring lanes share that walk.
//
// They all run the thread's code, and take the passes of its loops in turn. They combine a sum, a minimum or
// a maximum after its loop, and only the first of them stores outside such loops.
#include <algorithm>

#include "mend/launches.h"
#include "mend/loop_sharing.h"
#include "mend/spelling.h"
#include "support/lists.h"

namespace coalcheck::mend {
namespace {

class LoopWriter {
 public:
  // Unless blocks are known to consist of whole groups, the kernel looks, and may fall back on groups of one.
  LoopWriter(const Kernel& kernel, int lanes, bool has_groups, Proposal& proposal)
      : kernel_(kernel),
        most_(lanes),
        lanes_(has_groups ? std::to_string(lanes) : free_name(kernel.unit, kernel.function, "lanes")),
        lane_(free_name(kernel.unit, kernel.function, "lane")),
        edits_(proposal.edits) {}

  void guard(const Single& single) {
    needs_lane_ = true;
    std::string before;
    if (single.value != nullptr) {
      const std::string name = free_name(kernel_.unit, kernel_.function,
                                         ++values_ > 1 ? fmt::format("result_{}", values_) : "result");
      before = fmt::format("const auto {} = {};\n", name, text_of(*single.value));
      edits_.replace(*single.value, name);
    }
    const Node& statement = syntax::dressed(*single.statement);
    edits_.replace_statement(
        statement, fmt::format("{}if ({} == 0) {}", before, lane_, edits_.take(statement_span(statement))));
  }

  void share(const SharedLoop& shared) {
    const Node& loop = *shared.loop->node;
    const std::string start = text_of(*shared.counter.start);
    edits_.replace(*shared.counter.start, start == "0" ? lane_ : operand(start) + " + " + lane_);
    std::string advance = fmt::format("{} += {}", shared.counter.variable->name, lanes_);
    std::string before, steps, after;
    for (const auto& [variable, step] : shared.followers) {
      const std::string times = step == 1 ? "" : fmt::format(" * {}", step);
      before += fmt::format("{} += {}{};\n", variable->name, lane_, times);
      advance += fmt::format(", {} += {}{}", variable->name,
                             is_fixed() ? std::to_string(most_ - 1) : '(' + lanes_ + " - 1)", times);
    }
    edits_.replace(loop[2], advance);
    needs_lane_ |= is_own(kernel_, &loop);
    if (!is_own(kernel_, &loop)) add_if_new(helpers_, syntax::enclosing(loop, syntax::Kind::function));
    for (const Reduction& each : shared.reductions) {
      const std::string& name = each.variable->name;
      if (each.op == flow::Op::add && !each.starts_at_zero) {
        before += fmt::format("if ({} != 0) {} = 0;\n", lane_, name);
      }
      steps += combination(name, each.op);
    }
    for (const Access* total : shared.totals) {
      const Node& update = *total->operation;
      const std::string name = free_name(kernel_.unit, kernel_.function,
                                         ++totals_ > 1 ? fmt::format("partial_{}", totals_) : "partial");
      const std::string target = Expansion{kernel_.unit, {}, loop.span.begin}(update[0]);
      edits_.replace(update[0], name);
      before += fmt::format("{} {} = 0;\n", element_type(kernel_.function, *total), name);
      steps += combination(name, flow::Op::add);
      after += fmt::format("\nif ({0} == 0 && {1} != 0) {2} += {1};", lane_, name, target);
    }
    if (!steps.empty()) {
      after = fmt::format("\nfor (int {0} = {1}; {0} > 0; {0} /= 2) {{{2}\n}}{3}",
                          free_name(kernel_.unit, kernel_.function, "step"),
                          is_fixed() ? std::to_string(most_ / 2) : lanes_ + " / 2", steps, after);
    }
    if (!before.empty() || !after.empty()) {
      edits_.replace_statement(loop, before + edits_.take(statement_span(loop)) + after);
    }
  }

  // With `keeps_launch`, each group of lanes does the work of as many threads as it has, one after the other.
  void reindex(const Axis& axis, bool keeps_launch) {
    const std::string turn = free_name(kernel_.unit, kernel_.function, "turn");
    for (const Node* index : axis.indices) {
      if (keeps_launch) {
        replace_index(kernel_, *index, "blockIdx.x * blockDim.x",
                      fmt::format("({} * blockDim.x + threadIdx.x) / {}", turn, lanes_), edits_);
      } else {
        replace_index(kernel_, *index, fmt::format("blockIdx.x * (blockDim.x / {})", lanes_),
                      fmt::format("threadIdx.x / {}", lanes_), edits_);
      }
    }
    for (const Node* stride : axis.strides) {
      if (!keeps_launch) {
        replace_index(kernel_, *stride, fmt::format("gridDim.x * (blockDim.x / {})", lanes_), "", edits_);
      }
    }
  }

  void finish(bool keeps_launch) {
    std::string start =
        is_fixed() ? "" : fmt::format("const int {} = blockDim.x % 32 == 0 ? {} : 1;\n", lanes_, most_);
    start += fmt::format("const int {} = threadIdx.x % {};  // {} lanes share each thread's work.", lane_,
                         lanes_, most_);
    if (has_shuffles_ && most_ < 32) {
      start += fmt::format("\nconst unsigned {} = {:#x}u << (threadIdx.x % 32 - {});", mask(),
                           (1U << most_) - 1, lane_);
    }
    for (const Node* helper : helpers_) edits_.prepend(*helper, start);
    if (!needs_lane_ && !keeps_launch) return;
    if (!keeps_launch) return edits_.prepend(kernel_.function, start);
    const Span body = inside_of(*syntax::body_of(kernel_.function));
    edits_.replace(body, fmt::format("{0}\nfor (int {1} = 0; {1} < {2}; ++{1}) {{\n{3}\n}}", start,
                                     free_name(kernel_.unit, kernel_.function, "turn"), lanes_,
                                     indented(take_as_pass(kernel_, body, edits_))));
  }

 private:
  bool is_fixed() const { return lanes_ == std::to_string(most_); }
  std::string mask() const {
    return most_ == 32 ? "0xffffffffu" : free_name(kernel_.unit, kernel_.function, "group");
  }

  std::string combination(const std::string& name, flow::Op op) {
    has_shuffles_ = true;
    const std::string other = fmt::format("__shfl_xor_sync({}, {}, {})", mask(), name,
                                          free_name(kernel_.unit, kernel_.function, "step"));
    if (op == flow::Op::add) return fmt::format("\n\t{} += {};", name, other);
    // `min` or `max` may be a macro, which would shuffle twice.
    return fmt::format("\n\tconst auto {3} = {2};\n\t{0} = {1}({0}, {3});", name,
                       op == flow::Op::least ? "min" : "max", other,
                       free_name(kernel_.unit, kernel_.function, "other_" + name));
  }

  const Kernel& kernel_;
  int most_;
  std::string lanes_;
  std::string lane_;
  Edits& edits_;
  std::vector<const Node*> helpers_;  // That have a shared loop.
  int totals_ = 0;
  int values_ = 0;
  bool has_shuffles_ = false;
  bool needs_lane_ = !is_fixed();  // In the kernel itself.
};

// With too few threads to fill the GPU, more lanes help whichever way the loops run.
bool is_starved(const Kernel& kernel) {
  constexpr double kLeastGain = 1.5;
  return kernel.promise({Cause::low_occupancy}) >= kLeastGain;
}

void write(const Proposer& proposer, int lanes, Proposal& proposal) {
  const Kernel& kernel = proposer.kernel;
  kernel.require_independent_threads();
  const Axis& axis = proposer.axes.require_indexed(0);
  const Sharing sharing = plan_sharing(kernel, proposer.axes, is_starved(kernel));
  // The lanes of a group must be neighbours in one warp.
  const Value is_flat = equal(flow::block_size(1) * flow::block_size(2), 1);
  const Value has_warps = equal(flow::block_size(0) % 32, 0);
  const bool has_groups =
      kernel.holds(either(has_warps, both(is_flat, equal(flow::block_size(0) % lanes, 0))));
  if (!has_groups && kernel.in_example(has_warps) != 1) {
    throw Unfit("its blocks aren't made of whole groups of lanes");
  }
  proposal.reorders_sums = sharing.reorders_sums;

  const bool keeps_launch = !kernel.why_sites_stay.empty();
  LoopWriter writer(kernel, lanes, has_groups, proposal);
  writer.reindex(axis, keeps_launch);
  for (const Single& single : sharing.single) writer.guard(single);
  for (const SharedLoop& loop : sharing.loops) writer.share(loop);
  writer.finish(keeps_launch);
  if (keeps_launch) return;
  const auto multiply = [&](const std::string& old, const Site& site) {
    return has_groups ? fmt::format("{} * {}", old, lanes)
                      : fmt::format("{} * ({} % 32 == 0 ? {} : 1)", old, site.threads(0), lanes);
  };
  change_blocks(kernel, flow::grid_size(0) * (has_groups ? lanes : select(has_warps, lanes, 1)), multiply,
                proposal);
}

}  // namespace

void propose_shared_loops(Proposer& proposer) {
  const flow::Flow& flow = proposer.axes.flow;
  const auto walks = [&](const flow::Loop& loop) {
    return walks_along_rows(proposer.kernel, proposer.axes, loop);
  };
  const auto is_inner = [&](const flow::Loop& loop) { return !proposer.axes.is_grid_loop(loop); };
  if (std::ranges::none_of(flow.loops, walks) &&
      !(is_starved(proposer.kernel) && std::ranges::any_of(flow.loops, is_inner))) {
    return;
  }
  for (const int lanes : {32, 16, 8, 4}) {
    proposer.attempt(RemedyKind::interleave,
                     lanes == 32 ? "give each thread's loop to a warp"
                                 : fmt::format("give each thread's loop to {} lanes", lanes),
                     [&](Proposal& proposal) { write(proposer, lanes, proposal); });
  }
}

}  // namespace coalcheck::mend
