// Requests whose lanes leave gaps at an even spacing.
#include <algorithm>
#include <set>

#include "checks/rows/explanation.h"
#include "checks/rows/index_fit.h"
#include "checks/thresholds.h"

namespace coalcheck::checks {
namespace {

std::optional<int64_t> spacing_of(const LaneMap& map, int64_t width) {
  if (std::abs(map.usual_step.value_or(0)) > width) return map.usual_step;
  return map.run_spacing();
}

class Gaps {
 public:
  Gaps(const Subject& subject, const LaneMap& map, int64_t step)
      : subject_(subject),
        step_(step),
        spacing_(std::abs(step)),
        grouped_(step != map.usual_step),
        taken_(grouped_ ? std::ranges::max(map.runs, {}, &Run::size_bytes).size_bytes : subject.width) {
    if (subject.launch.block.x > 1 && !grouped_) row_step_ = subject.row_step(step);
  }

  Explanation explain() const {
    using enum evidence::Spaced::Why;
    const auto as = [&](Cause cause, evidence::Spaced::Why why) {
      return Explanation{cause, evidence::Spaced{why, spacing_, taken_, grouped_}};
    };
    if (y_walks_row()) return as(Cause::swapped_axes, swapped_with_y);
    if (z_walks_row()) return as(Cause::swapped_axes, swapped_with_z);
    if (loops_through_chunk()) return as(Cause::chunk_per_thread, own_run);
    const size_t parts = parts_taken();
    if (parts == 1) return as(Cause::strided, unused_gaps);
    if (spacing_ > kLargestRecordBytes && parts > 2) return as(Cause::chunk_per_thread, own_run);
    const bool plain_array = subject_.declaration().kind == Declaration::Kind::number;
    return plain_array ? as(Cause::chunk_per_thread, own_run) : as(Cause::struct_field, other_parts);
  }

 private:
  bool y_walks_row() const {
    const Dim3 block = subject_.launch.block;
    const int64_t along =
        std::abs((block.volume() > block.x ? row_step_ : subject_.block_step(&Dim3::y)).value_or(0));
    return along != 0 && along * std::max(2U, block.y) <= spacing_ && along <= kLargestElementBytes;
  }

  bool z_walks_row() const {
    const Dim3 block = subject_.launch.block;
    if ((block.z == 1 && subject_.launch.grid.z == 1) || !subject_.index()) return false;
    const int64_t along =
        std::abs(subject_.index()->step(block.z > 1 ? Axis::thread_z : Axis::block_z).value_or(0));
    return along != 0 && along * std::max(2U, block.z) <= spacing_ && along <= kLargestElementBytes;
  }

  bool loops_through_chunk() const {
    const auto steps_within = [&](const Subject& subject) {
      const int64_t step = subject.visit_step().value_or(0);
      return step != 0 && std::abs(step) < spacing_;
    };
    // The copies that finish an unrolled loop run too seldom to show it themselves.
    return steps_within(subject_) || std::ranges::any_of(subject_.siblings, [&](const Subject* sibling) {
             return subject_.is_copy(*sibling) && steps_within(*sibling);
           });
  }

  size_t parts_taken() const {
    std::set<int64_t> parts = {0};
    for (const Subject* sibling : subject_.siblings) {
      const auto distance = subject_.distance_to(*sibling);
      const bool same_spacing = std::ranges::any_of(
          sibling->maps, [&](const LaneMap& map) { return spacing_of(map, sibling->width) == step_; });
      if (distance && same_spacing && std::abs(*distance) < spacing_) parts.insert(*distance);
    }
    return parts.size();
  }

  const Subject& subject_;
  const int64_t step_;
  const int64_t spacing_;
  const bool grouped_;
  const int64_t taken_;
  std::optional<int64_t> row_step_;
};

// Runs at several spacings, as in a patch of an image, look scattered, but a formula gives them all.
std::optional<Explanation> explain_regular_runs(const Subject& subject, const LaneMap& map) {
  if (!subject.index()) return std::nullopt;
  const std::vector<Term> terms = lane_terms(*subject.index());
  if (terms.empty() ||
      (terms.back().modulus != 0 && terms.back().modulus * terms.back().divisor < kWarpSize)) {
    return std::nullopt;
  }
  const int64_t spacing = std::abs(terms.back().step_bytes);
  const int64_t longest = std::ranges::max(map.runs, {}, &Run::size_bytes).size_bytes;
  return Explanation{Cause::strided, evidence::Spaced{evidence::Spaced::Why::several_spacings,
                                                      std::max(spacing, longest), longest, true}};
}

}  // namespace

std::optional<Explanation> explain_spaced(const Subject& subject, const LaneMap& map) {
  const std::optional<int64_t> step = spacing_of(map, subject.width);
  if (!step) return explain_regular_runs(subject, map);
  // Any two places are evenly spaced. That means something only if other requests have the same spacing.
  const auto alike = [&](const LaneMap& other) {
    return other.runs.size() < 2 || spacing_of(other, subject.width) == step;
  };
  if (map.runs.size() < kPlacesThatShowSpacing && !std::ranges::all_of(subject.maps, alike)) {
    return std::nullopt;
  }
  return Gaps(subject, map, *step).explain();
}

}  // namespace coalcheck::checks
