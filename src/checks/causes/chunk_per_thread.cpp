#include "checks/causes/chunk_per_thread.h"

#include <algorithm>
#include <map>

#include "checks/causes/stretches.h"
#include "checks/thresholds.h"
#include "simulate/facts/dependences.h"

namespace coalcheck::checks {
namespace {

using simulate::Carried;

// What a thread carries from one element of its chunk to the next, as far as addresses show. This is all that
// is known of a traced kernel, and it also sees what passes through memory. A thread that reads back what it
// wrote has a recurrence. One that has values of its own, or doesn't write once for each read, may reduce.
Carried carried_in_memory(std::span<const Judged> kernel, int64_t stretch_bytes) {
  std::map<std::pair<std::string, Op>, uint64_t> requests;
  std::map<std::pair<std::string, Op>, int64_t> starts;
  bool has_own_values = false;
  for (const Judged& judged : kernel) {
    const MeasuredAccess& access = judged.subject->access;
    const std::optional<Index>& index = judged.subject->index();
    if (access.space != Space::global) continue;
    if (judged.verdict != Verdict::uncoalesced) {
      has_own_values |= !index || index->step(Axis::thread_x) != 0;
      continue;
    }
    requests[{access.buffer, access.op}] += access.traffic.requests;
    if (!index) continue;
    int64_t& start = starts.try_emplace({access.buffer, access.op}, index->start_bytes).first->second;
    start = std::min(start, index->start_bytes);
  }
  for (const auto& [kind, start] : starts) {
    const auto read = starts.find({kind.first, Op::load});
    if (kind.second == Op::store && read != starts.end() && read->second < start &&
        start - read->second < stretch_bytes) {
      return Carried::recurrence;
    }
  }
  const bool writes =
      std::ranges::any_of(requests, [](const auto& each) { return each.first.second != Op::load; });
  const bool one_for_one = std::ranges::all_of(
      requests, [&](const auto& each) { return each.second == requests.begin()->second; });
  return writes && one_for_one && !has_own_values ? Carried::nothing : Carried::reduction;
}

Carried carried_in_registers(const Stretches& use, const simulate::Program* program) {
  std::vector<uint32_t> sites;
  for (const Stretches::Part& part : use.parts) {
    if (part.loop_step != 0 && part.subject->access.site) sites.push_back(*part.subject->access.site);
  }
  return program == nullptr || sites.empty() ? Carried::nothing : simulate::carried_by_loops(*program, sites);
}

}  // namespace

void check_chunk_per_thread(Stretches& use, const Group& group, Diagnosis& diagnosis) {
  const Situation& situation = diagnosis.situation;
  diagnosis.cause = Cause::chunk_per_thread;
  diagnosis.seen = ChunkPerThread{};
  const Carried carried =
      std::max(carried_in_memory(group.kernel, use.size), carried_in_registers(use, group.program));
  // A run of a few lines would leave many of a warp's lanes idle, and vectors serve it as well.
  const bool is_long = situation.parts >= kWarpSize &&
                       (use.size > kLargestRecordBytes || !use.fits_vectors(kWidestAccessBytes));
  // Three elements are a point or a pixel, whose parts belong together.
  if (carried == Carried::nothing && situation.used_bytes == use.size && situation.parts != 3) {
    diagnosis.propose(RemedyKind::interleave, {edit::Regroup{}});
  } else if (is_long && carried != Carried::recurrence) {
    diagnosis.propose(RemedyKind::remap, {edit::Regroup{}});
  }
  use.propose_vectors();
  if (!is_long) {
    use.propose_coarsening();
    use.propose_staging();
  } else if (situation.op != Op::atomic &&
             situation.block.x * (kWarpSize + 1) * use.width <= kStaticSharedBytes) {
    diagnosis.propose(RemedyKind::stage, {edit::Regroup{.through_shared = true, .in_slices = true}});
  }
  // One wide access each keeps the code closest to what it is.
  const auto widen = std::ranges::find(diagnosis.proposed, RemedyKind::widen, &Remedy::kind);
  if (widen != diagnosis.proposed.end() &&
      (use.size <= kWidestAccessBytes || (use.size <= kLargestRecordBytes && carried != Carried::nothing))) {
    std::rotate(diagnosis.proposed.begin(), widen, widen + 1);
  }
  if (use.terms.size() <= 1) {
    diagnosis.propose(use.size > kLargestElementBytes ? RemedyKind::transpose : RemedyKind::split_fields,
                      {edit::Pack{}});
  }
}

}  // namespace coalcheck::checks
