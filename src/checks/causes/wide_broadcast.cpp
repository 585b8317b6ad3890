#include "checks/causes/wide_broadcast.h"

#include <algorithm>

#include "checks/group.h"
#include "support/lists.h"
#include "types/rules.h"

namespace coalcheck::checks {
namespace {

// The same addresses, dealt out to the active lanes in rising order.
Request paired(const LaneMap& map) {
  std::vector<int64_t> addresses = transformed(map.lanes, &LaneAddress::address);
  std::ranges::sort(addresses);
  Request request = *map.request;
  for (size_t n = 0; n < addresses.size(); ++n) request.addresses[map.lanes[n].lane] = addresses[n];
  return request;
}

}  // namespace

bool is_wide_broadcast(const Judged& judged) {
  const Subject& subject = *judged.subject;
  const MeasuredAccess& access = subject.access;
  if (judged.verdict != Verdict::conflict_free || access.op != Op::load || access.form != Form::plain ||
      subject.width <= kBankBytes || subject.maps.empty()) {
    return false;
  }
  return std::ranges::all_of(subject.maps, [&](const LaneMap& map) {
    return subject.cost(paired(map)).wavefronts < subject.cost(*map.request).wavefronts;
  });
}

void check_wide_broadcast(const Group& group, Diagnosis& diagnosis) {
  const Subject& subject = group.subject();
  const Request& request = *subject.maps.front().request;
  diagnosis.cause = Cause::wide_broadcast;
  diagnosis.seen =
      WideBroadcast{std::popcount(first_at_each_address(request.addresses, request.active)),
                    subject.cost(request).wavefronts, subject.cost(paired(subject.maps.front())).wavefronts};
  set_index(group, {}, diagnosis.situation);
  diagnosis.propose(RemedyKind::remap, {edit::Regroup{}});
}

}  // namespace coalcheck::checks
