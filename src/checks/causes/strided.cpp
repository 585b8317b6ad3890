#include "checks/causes/strided.h"

#include <algorithm>

#include "checks/causes/stretches.h"
#include "checks/thresholds.h"

namespace coalcheck::checks {
namespace {

// Whether some other access is fine only because the lanes don't go along this one's rows.
bool is_transpose(std::span<const Judged> kernel, const Subject& worst) {
  return std::ranges::any_of(kernel, [&](const Judged& judged) {
    const Subject& other = *judged.subject;
    return judged.verdict == Verdict::coalesced &&
           other.access.traffic.requests * kMinorAccessRatio > worst.access.traffic.requests &&
           other.index() && other.index()->step(Axis::thread_x) == other.width;
  });
}

}  // namespace

void check_strided(const Stretches& use, const Group& group, Diagnosis& diagnosis) {
  const Situation& situation = diagnosis.situation;
  diagnosis.cause = Cause::strided;
  diagnosis.seen = Strided{};
  if (situation.row_axis && is_transpose(group.kernel, use.worst)) {
    diagnosis.propose(RemedyKind::stage, {edit::Regroup{true}});
  } else if (situation.row_axis) {
    diagnosis.propose(RemedyKind::remap, {edit::Pack{}});
  }
  diagnosis.propose(
      situation.row_axis || use.size > kLargestRecordBytes ? RemedyKind::transpose : RemedyKind::pack,
      {edit::Pack{}});
}

}  // namespace coalcheck::checks
