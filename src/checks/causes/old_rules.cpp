#include "checks/causes/old_rules.h"

#include <algorithm>

#include "checks/group.h"

namespace coalcheck::checks {

std::optional<Explanation> explain_strict_rules(const Subject& subject, const LaneMap& map) {
  if (subject.launch.arch.sm >= 12) return std::nullopt;
  const int64_t width = subject.width;
  if (width < 4) return Explanation{Cause::word_size, evidence::OldRule::narrow_words};
  int64_t covered_bytes = 0;
  for (const Run& run : map.runs) covered_bytes += run.size_bytes;
  if (covered_bytes < std::ssize(map.lanes) * width && map.usual_step.value_or(0) == 0 && map.rows_are_runs) {
    return Explanation{Cause::broadcast, evidence::OldRule::shared_word};
  }
  const int64_t segment_bytes = 16 * width;
  const bool one_segment_a_half = std::ranges::all_of(map.lanes, [&](const LaneAddress& lane) {
    const LaneAddress& first = *std::ranges::find(map.lanes, lane.lane / 16,
                                                  [](const LaneAddress& other) { return other.lane / 16; });
    return lane.address / segment_bytes == first.address / segment_bytes;
  });
  if (!one_segment_a_half || (map.exact_step && *map.exact_step >= width)) return std::nullopt;
  return Explanation{Cause::lane_order, evidence::OldRule::out_of_order};
}

bool breaks_old_rules(const Judged& judged) { return judged.shows<evidence::OldRule>() != nullptr; }

void check_old_rules(const Group&, Diagnosis& diagnosis) {
  diagnosis.seen = OldRules{};
  diagnosis.propose(RemedyKind::stage, {edit::Regroup{true}});
}

}  // namespace coalcheck::checks
