// Costs that sectors don't show, in Triton's terms: a block of threads is a program, and its size is
// num_warps.
#include <fmt/format.h>

#include <algorithm>

#include "report/wording/hidden_costs.h"
#include "report/wording/triton.h"

namespace coalcheck::report {
namespace {

using fmt::format;

bool has_most_warps(const Result& result) { return result.block.volume() >= uint64_t{32} * kWarpSize; }

// Leaves the best remedy, with these words.
void say(Finding& finding, std::string evidence, std::string advice, std::string code = "") {
  if (!evidence.empty()) finding.evidence = std::move(evidence);
  if (finding.remedies.empty()) return;
  finding.remedies.resize(1);
  finding.remedies.front().text = std::move(advice);
  finding.remedies.front().code = std::move(code);
}

void reword_occupancy(const Result& result, const Estimate& estimate, Finding& finding) {
  const uint64_t warps = result.block.volume() / kWarpSize;
  if (finding.remedies.empty() || finding.remedies.front().kind != RemedyKind::more_warps) {
    return say(finding, "A program has so little to do that the GPU can't start programs fast enough.",
               "Give each program more to do, by a larger block or by several rows, and launch fewer.");
  }
  say(finding,
      format("An SM holds {} warps of this launch: programs of num_warps={}, with {} registers a thread. "
             "That is too "
             "few to hide the time that loads take.",
             estimate.resident_warps, warps, estimate.registers),
      "Let an SM hold more warps: raise num_warps, or split the work into more programs with smaller blocks, "
      "or lower "
      "num_stages. The gain is that of a full SM, and so the most to hope for.");
}

}  // namespace

void reword_hidden_cost_for_triton(const Result& result, Finding& finding) {
  if (!result.estimate) return;
  if (finding.cause == Cause::low_occupancy) {
    reword_occupancy(result, *result.estimate, finding);
  } else if (finding.cause == Cause::idle_lanes) {
    say(finding, "The block has too few elements for its warps, so most of their lanes move nothing.",
        "Give each program a larger block, such as several rows, and launch fewer. Lower num_warps until "
        "each thread "
        "has an element.");
  } else if (finding.cause == Cause::same_address) {
    say(finding, "Many updates go to the same few addresses, and L2 takes them one after another.",
        "Combine a program's values before the atomic, with tl.sum for one address or tl.histogram for "
        "counts. The "
        "more each program combines, the more this gains.");
  } else if (finding.cause == Cause::local_memory) {
    say(finding,
        format("A thread's share of the blocks doesn't fit its {} registers, so some of it lives in local "
               "memory.",
               result.estimate->registers),
        format("Make the block smaller, and loop over the data{}.",
               has_most_warps(result) ? "" : ", or raise num_warps"));
  }
  for (Remedy& remedy : finding.remedies) {
    const auto* more = remedy.edits.size() < 2 ? nullptr : std::get_if<edit::Coarsen>(&remedy.edits.back());
    if (more == nullptr) continue;
    const size_t in_cuda_terms = remedy.text.find(more_work_for_each_thread(more->factor));
    if (in_cuda_terms == std::string::npos) continue;
    remedy.text.resize(in_cuda_terms);
    remedy.text +=
        format("Also make the block {} times as large: without that it gains nothing.", more->factor);
  }
}

}  // namespace coalcheck::report
