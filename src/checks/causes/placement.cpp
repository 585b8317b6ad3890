#include "checks/causes/placement.h"

#include <algorithm>

#include "checks/group.h"
#include "checks/thresholds.h"
#include "types/rules.h"

namespace coalcheck::checks {
namespace {

using evidence::BadlyPlaced;

// Sliding over a window in shared memory pays only if each element is read many times. This is above the taps
// of a five-point stencil, and of one in three dimensions.
constexpr size_t kTapsWorthStaging = 8;

// Elements further apart than this are different parts of an array, and not a stencil. The widest common
// ones, for seismic waves, reach 8 each way, so that their ends are 16 apart.
constexpr int64_t kLargestStencilRadius = 16;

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

bool has_idle_gaps(const Judged& judged) {
  return is_badly_placed(judged) && judged.shows<BadlyPlaced>()->why == BadlyPlaced::Why::gaps_by_branch;
}

bool is_badly_placed(const Judged& judged) { return judged.shows<BadlyPlaced>() != nullptr; }

void check_placement(const Group& group, Diagnosis& diagnosis) {
  using enum BadlyPlaced::Why;
  Situation& situation = diagnosis.situation;
  const Dim3 block = situation.block;
  const BadlyPlaced::Why why = group.worst().shows<BadlyPlaced>()->why;
  std::vector<Edit> edits = edits_of(group.worst().explanation.value(), block);
  const bool is_stencil = why == sliding_window || takes_neighbours(group);
  if (is_stencil) {
    set_index(group, group.on_buffer, situation);
    std::erase_if(edits, [](const Edit& edit) { return std::holds_alternative<edit::Shift>(edit); });
  }
  diagnosis.seen = Placement{};
  if (why == narrow_block || why == row_pitch) {
    diagnosis.propose(why == narrow_block ? RemedyKind::block_shape : RemedyKind::pad, std::move(edits));
  } else if (why == overlapping_tiles || why == out_of_step) {
    diagnosis.propose(RemedyKind::remap, {edit::Regroup{}});
  } else if (why == gaps_by_branch) {
    if (has_fixed_gaps(group.subject())) {
      diagnosis.propose(RemedyKind::remap, {edit::Pack{}}).changes_layout = true;
    }
  } else if (why == ragged_rows) {
    const Dim3 whole_warps{kWarpSize, std::max(1U, block.x * block.y / kWarpSize), block.z};
    if (block.x < kWarpSize) diagnosis.propose(RemedyKind::block_shape, {edit::Reshape{whole_warps}});
  } else if (is_stencil) {
    diagnosis.cause = Cause::stencil;
    diagnosis.seen = Stencil{};
    diagnosis.fix = Fix{};
    const bool loops = std::abs(group.subject().visit_step().value_or(INT64_MAX)) <=
                       kLargestStencilRadius * situation.width_bytes;
    if (why == sliding_window && (loops || group.members.size() >= kTapsWorthStaging)) {
      diagnosis.propose(RemedyKind::stage, {edit::Regroup{true}});
    }
  } else if (!edits.empty()) {
    diagnosis.propose(RemedyKind::shift, std::move(edits));
  }
}

}  // namespace coalcheck::checks
