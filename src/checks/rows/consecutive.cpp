// Requests whose lanes take neighbouring elements, and still cost too much: the runs start or end badly.
#include <algorithm>
#include <numeric>
#include <set>
#include <tuple>

#include "checks/rows/explanation.h"
#include "checks/thresholds.h"
#include "types/rules.h"

namespace coalcheck::checks {
namespace {

using evidence::BadlyPlaced;
using Why = BadlyPlaced::Why;

// Fewer neighbouring elements than this are a small record, not a row.
constexpr size_t kShortestRowElements = 4;

int64_t modulo(int64_t value, int64_t modulus) { return (value % modulus + modulus) % modulus; }

class ConsecutiveLanes {
 public:
  ConsecutiveLanes(const Subject& subject, const LaneMap& map)
      : subject_(subject),
        map_(map),
        block_(subject.launch.block),
        width_(subject.width),
        step_(map.usual_step.value_or(width_)),
        alignment_(alignment_bytes(subject.access.width_bytes, subject.access.op, subject.launch.arch)) {}

  Explanation explain() const {
    if (block_is_to_blame()) return narrow_block();
    const std::set<int64_t> offsets = start_offsets();
    const std::vector<int64_t> steps = unaligned_steps();
    const auto longest = std::ranges::max(map_.runs, {}, &Run::size_bytes).size_bytes;
    if (steps.size() == 1 && tiles_overlap_at(steps.front())) {
      return {Cause::misaligned, BadlyPlaced{Why::overlapping_tiles, steps.front()}};
    }
    // A step shorter than the run is a window that slides, not a new row.
    const auto pitch = std::ranges::lower_bound(steps, std::min(longest, block_.x * width_));
    if (pitch != steps.end()) return row_pitch(*pitch);
    if (!steps.empty()) return {Cause::misaligned, BadlyPlaced{Why::sliding_window, steps.front()}};
    if (offsets == std::set<int64_t>{0} && are_out_of_step()) {
      return {Cause::lane_order, BadlyPlaced{Why::out_of_step}};
    }
    if (offsets.size() > 1 || (map_.runs.size() > map_.rows && !map_.has_idle_lanes)) {
      if (const auto length = length_of_chosen_rows()) return row_pitch(*length);
      return {Cause::row_pitch, BadlyPlaced{Why::varying_starts}};
    }
    if (*offsets.begin() != 0) return misaligned(*offsets.begin());
    if (map_.has_idle_lanes || map_.lanes.size() < kWarpSize) return ragged_edge();
    return {Cause::lane_order, evidence::OldRule::ungrouped};
  }

 private:
  // Where threadIdx.x = 0 of the lane's row would be. A falling row is anchored at its end.
  static int64_t row_origin(const LaneAddress& lane, int64_t step) {
    return lane.address - lane.thread.x * step - std::min<int64_t>(step, 0);
  }

  std::set<int64_t> start_offsets() const {
    std::set<int64_t> offsets;
    for (const LaneMap& map : subject_.maps) {
      if (std::abs(map.usual_step.value_or(0)) != width_) continue;
      std::set<int64_t> own;
      for (const LaneAddress& lane : map.lanes) {
        own.insert(modulo(row_origin(lane, *map.usual_step), alignment_));
      }
      // A jump that changes the offset is where an index is clamped or wraps around.
      if (map.exact_step || own.size() == 1) offsets.merge(own);
    }
    if (offsets.empty()) offsets.insert(modulo(map_.runs.front().start, alignment_));
    return offsets;
  }

  // The distance between the copies that unrolling made of a loop's access.
  std::optional<int64_t> copy_step() const {
    std::set<int64_t> distances;
    for (const Subject* sibling : subject_.siblings) {
      const auto distance = subject_.is_copy(*sibling) ? subject_.distance_to(*sibling) : std::nullopt;
      if (distance.value_or(0) != 0) distances.insert(*distance);
    }
    if (distances.size() < kPlacesThatShowSpacing) return std::nullopt;
    const int64_t least =
        std::abs(*std::ranges::min_element(distances, {}, [](int64_t d) { return std::abs(d); }));
    return std::ranges::all_of(distances, [&](int64_t d) { return d % least == 0; }) ? std::optional(least)
                                                                                     : std::nullopt;
  }

  // A step between blocks, warps or visits may rest on a single pair of samples, and any two rows that data
  // picks are some distance apart. So it counts only if the other samples fall where it says, or the step is
  // seen twice.
  std::optional<int64_t> if_confirmed(std::optional<int64_t> step) const {
    if (step.value_or(0) % alignment_ == 0 || (subject_.index() && subject_.index()->complete)) return step;
    std::set<int64_t> starts;
    for (const LaneMap& map : subject_.maps) {
      starts.insert(map.lanes.back().address - map.lanes.back().lane * step_);
    }
    const bool three_in_line = std::ranges::any_of(starts, [&](int64_t start) {
      return starts.contains(start + *step) && starts.contains(start + 2 * *step);
    });
    return three_in_line || std::abs(*step) <= kLargestRecordBytes ? step : std::nullopt;
  }

  // The distances, rising, by which the start moves off its alignment.
  std::vector<int64_t> unaligned_steps() const {
    const bool rows_in_runs = map_.runs.size() > 2 && map_.rows == 1;
    std::vector<int64_t> steps;
    for (const std::optional<int64_t> step :
         {subject_.row_step(step_), if_confirmed(subject_.warp_step()),
          if_confirmed(subject_.block_step(&Dim3::x)), if_confirmed(subject_.block_step(&Dim3::y)),
          if_confirmed(subject_.block_step(&Dim3::z)), if_confirmed(subject_.visit_step()), copy_step(),
          rows_in_runs ? map_.run_spacing() : std::nullopt}) {
      if (step.value_or(0) % alignment_ != 0) steps.push_back(std::abs(*step));
    }
    std::ranges::sort(steps);
    return steps;
  }

  // Where data picks the rows, as in an embedding table, they still start at multiples of their length. A
  // warp or a whole block may go along each.
  std::optional<int64_t> length_of_chosen_rows() const {
    for (const bool by_warp : {true, false}) {
      std::set<int64_t> starts;
      for (const LaneMap& map : subject_.maps) {
        const LaneAddress& first = map.lanes.front();
        if (map.request->visit == 0) {
          starts.insert(first.address - (by_warp ? first.lane : first.thread.x) * step_);
        }
      }
      int64_t length = 0;
      for (const int64_t start : starts) length = std::gcd(length, start - *starts.begin());
      if (starts.size() >= kRowsThatShowLength && length > kSectorBytes && length % alignment_ != 0) {
        return length;
      }
    }
    return std::nullopt;
  }

  // nvcc runs the iterations that unrolling leaves over first. So where some lanes have one more than the
  // others, they stay ahead for the rest of the loop.
  bool are_out_of_step() const {
    if (map_.rows != 1 || map_.runs.size() != 2 || !subject_.visit_step()) return false;
    const LaneAddress& first = map_.lanes.front();
    return std::ranges::all_of(map_.lanes, [&](const LaneAddress& lane) {
      return (lane.address - first.address - (lane.lane - first.lane) * width_) % (kWarpSize * width_) == 0;
    });
  }

  bool tiles_overlap_at(int64_t step) const {
    return block_.y > 1 && step < block_.x * width_ && subject_.block_step(&Dim3::x) == step;
  }

  bool block_is_to_blame() const {
    const int64_t row_bytes = block_.x * width_;
    if (row_bytes % alignment_ == 0) return false;
    if (block_.volume() > block_.x && subject_.row_step(step_) != block_.x * step_) return true;
    // Otherwise it matters only where the next block, or the next iteration, goes on from the end of this
    // row.
    const auto goes_on = [&](std::optional<int64_t> step) {
      return step.value_or(0) % alignment_ != 0 && *step % row_bytes == 0;
    };
    return goes_on(subject_.block_step(&Dim3::x)) || goes_on(subject_.visit_step());
  }

  // The shift that aligns the launch's first row, once rows are `pitch` apart no longer.
  void add_shift(Explanation& explanation, int64_t pitch) const {
    const LaneMap& first = *std::ranges::min_element(subject_.maps, {}, [&](const LaneMap& map) {
      return std::tuple(subject_.launch.grid.linear(map.request->block), map.request->warp,
                        map.request->visit);
    });
    if (first.request->block != Dim3{0, 0, 0} || first.request->visit != 0) return;
    int64_t start = row_origin(first.lanes.front(), step_) - first.lanes.front().thread.y * pitch;
    if (pitch > 2 * alignment_ && start >= pitch - alignment_) {
      start = modulo(start + alignment_, pitch) - alignment_;
    }
    if (modulo(-start, alignment_) == 0 || step_ != width_) return;
    explanation.fix.shift_bytes = modulo(-start, alignment_);
  }

  int64_t padded(int64_t pitch) const { return pitch + modulo(-pitch, alignment_); }

  Explanation narrow_block() const {
    const auto unit = static_cast<uint32_t>(alignment_ / width_);
    const uint32_t lower = block_.x / unit * unit;
    const uint32_t upper = lower + unit;
    const bool tie = block_.x - lower == upper - block_.x;
    const bool upper_is_nearer =
        tie ? std::countr_zero(upper) > std::countr_zero(lower) : upper - block_.x < block_.x - lower;
    const uint32_t nearest =
        lower == 0 || (upper_is_nearer && uint64_t{upper} * block_.y * block_.z <= 1024) ? upper : lower;
    Explanation explanation{
        Cause::narrow_block, BadlyPlaced{Why::narrow_block, block_.x}, {.block_x = nearest}};
    const int64_t pitch = std::abs(
        (block_.volume() > block_.x ? subject_.row_step(step_) : subject_.block_step(&Dim3::y)).value_or(0));
    if (pitch % alignment_ != 0 && pitch > block_.x * width_) {
      explanation.fix.pitch_bytes = padded(pitch);
      explanation.row_bytes = pitch;
    }
    add_shift(explanation, pitch);
    return explanation;
  }

  Explanation row_pitch(int64_t pitch) const {
    Explanation explanation{Cause::row_pitch,
                            BadlyPlaced{Why::row_pitch, pitch},
                            {.pitch_bytes = padded(pitch)},
                            static_cast<uint64_t>(pitch)};
    add_shift(explanation, pitch);
    return explanation;
  }

  Explanation misaligned(int64_t offset) const {
    return {Cause::misaligned,
            BadlyPlaced{Why::offset, offset},
            {.shift_bytes = static_cast<uint32_t>(alignment_ - offset)}};
  }

  Explanation ragged_edge() const {
    const int64_t offset = modulo(map_.runs.front().start, alignment_);
    if (map_.rows == 1 && offset != 0) return {Cause::misaligned, BadlyPlaced{Why::active_offset, offset}};
    return {Cause::inactive_lanes, BadlyPlaced{Why::ragged_rows, std::ssize(map_.lanes), map_.rows}};
  }

  const Subject& subject_;
  const LaneMap& map_;
  const Dim3 block_;
  const int64_t width_;
  const int64_t step_;
  const int64_t alignment_;
};

bool is_consecutive(const Subject& subject, const LaneMap& map) {
  if (subject.launch.block.x == 1 && map.runs.size() > 1) {
    return subject.block_step(&Dim3::x) == subject.width;
  }
  if (map.rows_are_runs) return true;
  if (std::abs(map.exact_step.value_or(0)) >= subject.width) return false;
  // Lanes that take turns between planes make long runs too, but are not consecutive.
  if (subject.index() && std::abs(subject.index()->step(Axis::thread_x).value_or(0)) > subject.width) {
    return false;
  }
  // Rows that an index computes by division, several to a warp.
  const size_t long_run = std::max<size_t>(kShortestRowElements, kSectorBytes / subject.width);
  const int64_t longest = std::ranges::max(map.runs, {}, &Run::size_bytes).size_bytes;
  return longest >= static_cast<int64_t>(long_run) * subject.width &&
         map.lanes.size() + 2 * long_run >= (map.runs.size() + 1) * long_run;
}

}  // namespace

std::optional<Explanation> explain_consecutive(const Subject& subject, const LaneMap& map) {
  if (is_consecutive(subject, map)) return ConsecutiveLanes(subject, map).explain();
  if (std::abs(map.exact_step.value_or(0)) != subject.width) return std::nullopt;
  return Explanation{Cause::inactive_lanes, BadlyPlaced{Why::gaps_by_branch, std::ssize(map.lanes)}};
}

}  // namespace coalcheck::checks
