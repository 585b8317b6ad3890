#include "checks/rows/explanation.h"
#include "types/rules.h"

namespace coalcheck::checks {
namespace {

using evidence::Queued;

// The request that as many lanes would make from the start of the warp.
Request closed_up(const LaneMap& map) {
  Request request{.active = kAllLanes >> (kWarpSize - map.lanes.size())};
  for (size_t n = 0; n < map.lanes.size(); ++n) request.addresses[n] = map.lanes[n].address;
  return request;
}

// Wavefronts that are lost although the words are in different banks.
bool explain_without_banks(const Subject& subject, const LaneMap& map, Queued& seen) {
  Request distinct = *map.request;
  distinct.active = first_at_each_address(distinct.addresses, distinct.active);
  if (subject.access.op == Op::atomic && 2 * subject.excess(distinct) < subject.excess(*map.request)) {
    seen.why = Queued::Why::same_word;
    return true;
  }
  if (subject.width <= kBankBytes || subject.excess(closed_up(map)) != 0) return false;
  seen.why = Queued::Why::sparse_lanes;
  seen.amount = std::ssize(map.lanes);
  return true;
}

}  // namespace

Explanation explain_bank_conflict(const Subject& subject, const LaneMap& map) {
  const Traffic traffic = subject.cost(*map.request);
  Queued seen{.wavefronts = traffic.wavefronts, .ideal_wavefronts = traffic.ideal_wavefronts};
  const int64_t step = std::abs(map.usual_step.value_or(0));
  if (!explain_without_banks(subject, map, seen) && step > subject.width) {
    seen.why = Queued::Why::even_step;
    seen.amount = step;
  }
  return {.evidence = seen};
}

}  // namespace coalcheck::checks
