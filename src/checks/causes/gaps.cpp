#include "checks/causes/gaps.h"

#include <algorithm>

#include "checks/causes/stretches.h"
#include "checks/thresholds.h"

namespace coalcheck::checks {
namespace {

// Whether a thread takes a few single elements of a long row, as at its two ends.
bool takes_columns(const Stretches& use, const Situation& situation) {
  return use.size > kLargestRecordBytes && situation.use_is_exact && situation.used_bytes <= kSectorBytes &&
         std::ranges::any_of(use.parts, [](const Stretches::Part& part) {
           return std::abs(part.offset) > kLargestRecordBytes;
         });
}

}  // namespace

bool leaves_gaps(const Judged& judged) { return stretch_of(judged).step_bytes != 0; }

void check_gaps(const Group& group, Diagnosis& diagnosis) {
  Stretches use(group, diagnosis);
  if (diagnosis.situation.lanes_per_stretch > 1) {
    check_runs(use, diagnosis);
  } else if (use.is_struct()) {
    check_struct_field(use, diagnosis);
  } else if (diagnosis.situation.parts > 1 && !takes_columns(use, diagnosis.situation)) {
    check_chunk_per_thread(use, group, diagnosis);
  } else {
    check_strided(use, group, diagnosis);
  }
}

}  // namespace coalcheck::checks
