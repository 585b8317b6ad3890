#include "checks/causes/bank_conflict.h"

#include <algorithm>

#include "checks/causes/tile.h"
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

// A copy that bypasses L1 is counted as its load, so the array that it fills is one that no other store does.
bool is_filled_past_l1(const Group& group) {
  const auto bypasses = [](const MeasuredAccess& access) { return access.form == Form::bypassing_copy; };
  return std::ranges::any_of(group.subject().launch.accesses, bypasses) &&
         std::ranges::all_of(group.on_buffer, [&](const Subject* subject) {
           return subject->access.op == Op::load || bypasses(subject->access);
         });
}

}  // namespace

Explanation explain_bank_conflict(const Subject& subject, const LaneMap& map) {
  const Traffic traffic = subject.cost(*map.request);
  Queued seen{.wavefronts = traffic.wavefronts, .ideal_wavefronts = traffic.ideal_wavefronts};
  const int64_t step = std::abs(map.usual_step.value_or(0));
  Request distinct = *map.request;
  distinct.active = first_at_each_address(distinct.addresses, distinct.active);
  // In the first two cases, wavefronts are lost although the words are in different banks.
  if (subject.access.op == Op::atomic && 2 * subject.excess(distinct) < subject.excess(*map.request)) {
    seen.why = Queued::Why::same_word;
  } else if (subject.width > kBankBytes && subject.excess(closed_up(map)) == 0) {
    seen.why = Queued::Why::sparse_lanes;
    seen.amount = std::ssize(map.lanes);
  } else if (step > subject.width) {
    seen.why = Queued::Why::even_step;
    seen.amount = step;
  }
  return {.evidence = seen};
}

bool has_bank_conflict(const Judged& judged) { return judged.shows<Queued>() != nullptr; }

void check_bank_conflict(const Group& group, Diagnosis& diagnosis) {
  Situation& situation = diagnosis.situation;
  const Queued::Why why = group.worst().shows<Queued>()->why;
  const BankConflict seen{is_filled_past_l1(group)};
  diagnosis.seen = seen;
  if (why == Queued::Why::sparse_lanes) {
    diagnosis.propose(RemedyKind::remap, {edit::FillWarps{}});
    return;
  }
  set_index(group, {}, situation);
  if (situation.declaration.element_bytes == 0) {
    // ptxas may merge neighbouring loads, so the narrowest access is the likeliest to be of one element.
    situation.declaration.element_bytes = std::ranges::min(group.on_buffer, {}, &Subject::width)->width;
  }
  const int64_t widest = std::ranges::max(group.on_buffer, {}, &Subject::width)->width;
  if (situation.declaration.kind == Declaration::Kind::unknown && situation.declaration.extents.size() == 1 &&
      situation.declaration.element_bytes > widest) {
    situation.declaration.kind = Declaration::Kind::record;
  }
  const auto [pad, swizzle] = best_layouts(group, situation, seen.filled_past_l1);
  if (pad) {
    diagnosis.propose(RemedyKind::pad, {*pad});
    diagnosis.fix = {.padding_bytes = pad->padding_bytes};
  }
  if (swizzle) diagnosis.propose(RemedyKind::swizzle, {*swizzle});
  if (why == Queued::Why::even_step && (situation.declaration.extents.size() < 2 || (!pad && !swizzle))) {
    diagnosis.propose(RemedyKind::remap, {edit::Regroup{}});
  }
}

}  // namespace coalcheck::checks
