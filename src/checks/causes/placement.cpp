// Findings for lanes that take neighbouring elements. A shift or a pitch moves all accesses to a buffer
// alike, so it helps only if they agree on where a run should start.
#include <algorithm>

#include "checks/group.h"
#include "checks/thresholds.h"
#include "types/rules.h"

namespace coalcheck::checks {
namespace {

using evidence::BadlyPlaced;

// Whether a thread takes elements so near each other that they can't both start a sector.
bool takes_neighbours(const Group& group) {
  const Subject& worst = group.subject();
  const int64_t alignment = alignment_bytes(worst.access.width_bytes, worst.access.op, worst.launch.arch);
  return std::ranges::any_of(group.members, [&](const Judged* member) {
    return std::ranges::any_of(member->subject->siblings, [&](const Subject* sibling) {
      const int64_t distance = member->subject->distance_to(*sibling).value_or(0);
      const bool consecutive = std::ranges::any_of(
          sibling->maps, [&](const LaneMap& map) { return map.usual_step == sibling->width; });
      return consecutive && distance % alignment != 0 &&
             std::abs(distance) <= kLargestStencilRadius * worst.width;
    });
  });
}

// Whether a thread's position decides if it is active, as in a reduction. Where data does, no layout keeps
// the active elements side by side.
bool has_fixed_gaps(const Subject& subject) {
  const auto repeats = [&](const LaneMap& map) {
    return std::ranges::count(subject.maps, map.request->active,
                              [](const LaneMap& other) { return other.request->active; }) > 1;
  };
  const auto is_regular = [&](const LaneMap& map) {
    return (map.runs.size() >= kPlacesThatShowSpacing && map.run_spacing()) || repeats(map);
  };
  const auto has_gaps = [](const LaneMap& map) { return !map.rows_are_runs; };
  const auto regular = std::ranges::count_if(
      subject.maps, [&](const LaneMap& map) { return has_gaps(map) && is_regular(map); });
  return 2 * regular >= std::ranges::count_if(subject.maps, has_gaps);
}

// The edits that the numbers of an access's fix stand for.
std::vector<Edit> edits_of(const Explanation& explanation, Dim3 block) {
  const Fix& fix = explanation.fix;
  std::vector<Edit> edits;
  if (fix.block_x) {
    // A flat block keeps its one row. Otherwise the block keeps about its size.
    const uint32_t rows = block.y == 1 ? 1 : std::max(1U, block.x * block.y / *fix.block_x);
    edits.emplace_back(edit::Reshape{{*fix.block_x, rows, block.z}});
  }
  if (fix.pitch_bytes) {
    edits.emplace_back(edit::Pad{explanation.row_bytes, *fix.pitch_bytes - explanation.row_bytes});
  }
  if (fix.shift_bytes) edits.emplace_back(edit::Shift{*fix.shift_bytes});
  return edits;
}

}  // namespace

void diagnose_placement(const Group& group, Diagnosis& diagnosis) {
  using enum BadlyPlaced::Why;
  Situation& situation = diagnosis.situation;
  const Explanation& explanation = group.worst().explanation.value();
  const BadlyPlaced::Why why = std::get<BadlyPlaced>(explanation.evidence).why;
  std::vector<Edit> edits = edits_of(explanation, situation.block);
  const bool is_stencil = why == sliding_window || takes_neighbours(group);
  if (is_stencil) {
    set_index(group, group.on_buffer, situation);
    std::erase_if(edits, [](const Edit& edit) { return std::holds_alternative<edit::Shift>(edit); });
  }
  switch (why) {
    case narrow_block: return diagnosis.propose(Change::block_shape, std::move(edits));
    case row_pitch: return diagnosis.propose(Change::pad_rows, std::move(edits));
    case overlapping_tiles: return diagnosis.propose(Change::whole_tiles, {edit::Regroup{}});
    case out_of_step: return diagnosis.propose(Change::keep_in_step, {edit::Regroup{}});
    case gaps_by_branch:
      if (!has_fixed_gaps(group.subject())) return;
      return diagnosis.propose(Change::close_up_lanes, {edit::Pack{}});
    case ragged_rows: {
      const Dim3 block = situation.block;
      if (block.x >= kWarpSize) return;
      return diagnosis.propose(
          Change::block_shape,
          {edit::Reshape{{kWarpSize, std::max(1U, block.x * block.y / kWarpSize), block.z}}});
    }
    case sliding_window:
    case offset:
    case active_offset:
    case varying_starts: break;
  }
  if (is_stencil) {
    diagnosis.cause = Cause::stencil;
    situation.kind = Situation::Kind::stencil;
    const bool loops = std::abs(group.subject().visit_step().value_or(INT64_MAX)) <=
                       kLargestStencilRadius * situation.width_bytes;
    if (why == sliding_window && (loops || group.members.size() >= kTapsWorthStaging)) {
      diagnosis.propose(Change::stage_window, {edit::Regroup{true}});
    }
  } else if (!edits.empty()) {
    diagnosis.propose(Change::shift, std::move(edits));
  }
}

}  // namespace coalcheck::checks
