#include "trials/advise.h"

#include <algorithm>

#include "support/toolkit.h"
#include "trials/hidden_costs.h"
#include "trials/remedies.h"

namespace coalcheck::trials {

void advise(Result& result, const Trials& trials, const SourceFiles& files, bool by_triton) {
  const timing::Recording& recording = trials.original().recording;
  // These come first, as they are few and cheap, and trials have a budget.
  std::vector<Proposal> proposals = find_hidden_costs(trials, result);
  for (Proposal& proposal : proposals) proposal.finding.accepted = files.accepted(proposal.finding.stack);
  // Where a kernel of the toolkit passes through no line of the user's, only the data is theirs to change.
  // Nor can Triton's author type the rest: that takes the compiler's layouts, which a trace doesn't have.
  const auto is_out_of_reach = [&](const Finding& finding) {
    return by_triton || (finding.stack.empty() && is_toolkit_kernel(result.symbol));
  };
  std::erase_if(proposals, [&](const Proposal& proposal) { return is_out_of_reach(proposal.finding); });
  const bool asks_for_more_work = std::ranges::any_of(proposals, [](const Proposal& proposal) {
    return proposal.finding.cause == Cause::narrow_access || proposal.finding.cause == Cause::idle_lanes;
  });
  for (Finding& finding : result.findings) {
    std::vector<uint32_t> streams = streams_of(finding, result, recording);
    const bool out_of_reach = is_out_of_reach(finding);
    if (out_of_reach) {
      std::erase_if(finding.remedies, [](const Remedy& remedy) { return !remedy.changes_layout; });
    }
    if (by_triton) {
      for (Remedy& remedy : finding.remedies) remedy.code.clear();
    }
    proposals.push_back({.finding = std::move(finding),
                         .streams = std::move(streams),
                         .may_take_more_work = !asks_for_more_work && !out_of_reach,
                         .is_out_of_reach = out_of_reach});
  }
  const Mended mended = try_remedies(proposals, result, trials);
  result.findings.clear();
  for (Proposal& proposal : proposals) result.findings.push_back(std::move(proposal.finding));

  const timing::LaunchTime& now = trials.original().time;
  result.estimate = {.gpu = trials.gpu.name,
                     .gpu_hash = timing::hash_of(trials.gpu),
                     .calibrated = trials.gpu.calibrated,
                     .ns = trials.given_ns(),
                     .doubt = recording.doubt,
                     .fills_gpu = trials.fills_gpu(),
                     .fill = trials.filling().times,
                     .filled_ns = now.ns,
                     .limit = static_cast<Part>(std::ranges::max_element(now.busy_ns) - now.busy_ns.begin()),
                     .busy_ns = now.busy_ns,
                     .distinct_bytes = static_cast<uint64_t>(recording.used_bytes()),
                     .threads = result.grid.volume() * result.block.volume(),
                     .registers = recording.needs.registers,
                     .resident_warps = now.resident_warps};
  set_slowdown(result, mended);
}

}  // namespace coalcheck::trials
