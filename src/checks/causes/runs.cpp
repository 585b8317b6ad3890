#include "checks/causes/runs.h"

#include <algorithm>

#include "checks/causes/stretches.h"
#include "checks/thresholds.h"

namespace coalcheck::checks {
namespace {

// In the operands of mma and wmma, four neighbouring lanes hold pairs of elements of one row, of eight rows.
bool is_fragment(const Stretches& use) {
  if (use.worst.access.form == Form::fragment) return true;
  if (use.terms.size() != 2 || use.terms[0].modulus != 4 || use.terms[0].step_bytes == 0) return false;
  // Each warp has its own fragment, so the rows must start again after eight.
  if (use.terms[1].modulus == 0 && use.worst.launch.block.x > kWarpSize) return false;
  return std::ranges::any_of(use.parts, [&](const Stretches::Part& part) {
    return 2 * std::abs(part.offset) == use.terms[0].step_bytes;
  });
}

}  // namespace

void check_runs(Stretches& use, Diagnosis& diagnosis) {
  const Situation& situation = diagnosis.situation;
  const bool fragment = is_fragment(use);
  const bool within_stretch =
      std::ranges::all_of(use.terms, [&](const Term& term) { return std::abs(term.step_bytes) <= use.size; });
  diagnosis.cause = Cause::runs;
  if (within_stretch && use.size <= kLargestRecordBytes && (use.is_struct() || use.uses_most()) &&
      (use.is_struct() || !fragment)) {
    diagnosis.seen = PackedRecords{};
    use.propose_staging();
    if (!situation.declaration.is_struct()) use.propose_vectors();
    if (!use.uses_most()) diagnosis.propose(RemedyKind::split_fields, {edit::Pack{}});
    return;
  }
  diagnosis.seen = fragment ? Seen(Fragment{}) : Runs{};
  use.propose_vectors();
  if (!fragment && situation.row_axis) diagnosis.propose(RemedyKind::remap, {edit::Pack{}});
  if (situation.op != Op::atomic) diagnosis.propose(RemedyKind::stage, {edit::Regroup{true}});
  if (!fragment && !situation.row_axis && situation.parts == 1 && use.worst.index() &&
      use.worst.index()->complete) {
    diagnosis.propose(RemedyKind::pack, {edit::Pack{}});
  }
}

}  // namespace coalcheck::checks
