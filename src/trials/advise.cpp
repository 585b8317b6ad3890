#include "trials/advise.h"

#include <algorithm>

#include "trials/remedies.h"
#include "trials/together.h"

namespace coalcheck::trials {

void advise(Result& result, const Trials& trials, const checks::SourceFacts& source) {
  const timing::Recording& recording = trials.original().recording;
  const timing::LaunchTime& now = trials.original().time;
  std::vector<Candidate> candidates =
      checks::candidates_of({recording, now, trials.means(), trials.gpu}, result, source);
  join_dependent(candidates, trials);
  const Mended mended = try_remedies(candidates, result, trials);
  result.findings.clear();
  for (Candidate& candidate : candidates) result.findings.push_back(std::move(candidate.finding));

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
                     .dram_read_bytes = static_cast<uint64_t>(trials.given_dram().read_bytes),
                     .dram_write_bytes = static_cast<uint64_t>(trials.given_dram().written_bytes),
                     .l2_hit_share = trials.given_l2_hit_share(),
                     .registers = recording.needs.registers,
                     .resident_warps = now.resident_warps};
  set_slowdown(result, mended);
}

}  // namespace coalcheck::trials
