// The fit peels one term at a time off the sampled addresses. What is left at the end must be one constant.
#include "checks/rows/index_fit.h"

#include <algorithm>
#include <array>
#include <map>
#include <numeric>
#include <set>
#include <tuple>
#include <utility>

namespace coalcheck::checks {
namespace {

// An index with more parts along threadIdx.x than this, such as column, row, plane and image, is more likely
// to be fitted by chance than to be meant.
constexpr size_t kMostLaneTerms = 4;

// Lanes that are far apart are a few elements out of step when unrolling has taken a different number of
// iterations off each. Steps that differ by less than this part of their length are such a wobble, and no
// rule.
constexpr int64_t kWobbleRatio = 16;

constexpr size_t kAxes = static_cast<size_t>(Axis::visit) + 1;

// A lane of a sample, with the part of its address that no term explains yet.
struct Point {
  std::array<int64_t, kAxes> at;
  int64_t rest;

  int64_t& operator[](Axis axis) { return at[static_cast<size_t>(axis)]; }
  int64_t operator[](Axis axis) const { return at[static_cast<size_t>(axis)]; }
  auto operator<=>(const Point&) const = default;
};

// Afterwards, points that differ only along `axis` follow each other, in rising order.
void sort_along(std::vector<Point>& points, Axis axis) {
  const auto key = [&](Point point) {
    const int64_t along = std::exchange(point[axis], 0);
    return std::tuple(point.at, along, point.rest);
  };
  if (!std::ranges::is_sorted(points, {}, key)) std::ranges::sort(points, {}, key);
  points.erase(std::unique(points.begin(), points.end()), points.end());
}

// Calls `visit(from, units, bytes)` for each two successive points on a line along `axis`.
void for_each_stride(const std::vector<Point>& sorted, Axis axis, auto visit) {
  for (size_t n = 1; n < sorted.size(); ++n) {
    Point moved = sorted[n - 1];
    moved[axis] = sorted[n][axis];
    const int64_t units = sorted[n][axis] - sorted[n - 1][axis];
    if (moved.at == sorted[n].at && units != 0) {
      visit(sorted[n - 1][axis], units, sorted[n].rest - sorted[n - 1].rest);
    }
  }
}

// Takes a term's share out of every point. Points that it alone told apart become one.
void peel(std::vector<Point>& points, const Term& term) {
  for (Point& point : points) {
    int64_t& coordinate = point[term.axis];
    const int64_t units = term.modulus == 0 ? coordinate : coordinate % term.modulus;
    // Addresses that are far apart may overflow, which only spoils the fit.
    const uint64_t share = static_cast<uint64_t>(term.step_bytes) * static_cast<uint64_t>(units);
    point.rest = static_cast<int64_t>(static_cast<uint64_t>(point.rest) - share) << 8 >> 8;
    coordinate = term.modulus == 0 ? 0 : coordinate / term.modulus;
  }
  points.erase(std::unique(points.begin(), points.end()), points.end());
}

// The one step that holds all along an axis, if there is one.
std::optional<int64_t> even_step(const std::vector<Point>& sorted, Axis axis) {
  std::optional<int64_t> step;
  bool even = true;
  for_each_stride(sorted, axis, [&](int64_t, int64_t units, int64_t bytes) {
    even &= bytes % units == 0 && step.value_or(bytes / units) == bytes / units;
    step = bytes / units;
  });
  return even ? step : std::nullopt;
}

// A step that holds except where x reaches a multiple of some period, as for `x % 3`.
std::optional<Term> periodic_step(const std::vector<Point>& sorted) {
  std::map<int64_t, std::set<int64_t>> places;  // By step, the values of x that it leads to.
  size_t neighbours = 0;
  std::map<int64_t, size_t> counts;
  for_each_stride(sorted, Axis::thread_x, [&](int64_t from, int64_t units, int64_t bytes) {
    if (units != 1) return;
    places[bytes].insert(from + 1);
    ++counts[bytes];
    ++neighbours;
  });
  for (const auto& [step, count] : counts) {
    if (3 * count < neighbours) continue;  // Even a period of 2 gives about half of the steps.
    int64_t period = 0;
    size_t jumps = 0;
    bool near_step = true;
    for (const auto& [jump, xs] : places) {
      if (jump == step) continue;
      for (const int64_t x : xs) period = std::gcd(period, x);
      jumps += xs.size();
      near_step &= std::abs(jump - step) < std::abs(step) / kWobbleRatio;
    }
    // A single jump is more often the edge of a range than a period, unless it comes at a round number.
    const bool repeats = jumps > 1 || std::has_single_bit(static_cast<uint64_t>(period));
    if (period > 1 && repeats && !near_step) return Term{Axis::thread_x, step, 1, period};
  }
  return std::nullopt;
}

void peel_lanes(std::vector<Point>& points, Index& index) {
  int64_t divisor = 1;
  while (index.terms.size() < kMostLaneTerms) {
    sort_along(points, Axis::thread_x);
    const std::optional<int64_t> step = even_step(points, Axis::thread_x);
    std::optional<Term> term = step ? Term{Axis::thread_x, *step} : periodic_step(points);
    if (!term) return;
    peel(points, *term);
    term->divisor = divisor;
    index.terms.push_back(*term);
    if (term->modulus == 0) return;
    divisor *= term->modulus;
  }
}

// Each term that is peeled off lines more points up along the other axes, so this goes round twice.
void peel_other_axes(std::vector<Point>& points, Index& index) {
  for (int round = 0; round < 2; ++round) {
    for (const Axis axis :
         {Axis::thread_y, Axis::thread_z, Axis::block_x, Axis::block_y, Axis::block_z, Axis::visit}) {
      const auto is_level = [&](const Point& point) { return point[axis] == points.front()[axis]; };
      if (std::ranges::all_of(points, is_level)) continue;
      sort_along(points, axis);
      const std::optional<int64_t> step = even_step(points, axis);
      if (!step) continue;
      peel(points, index.terms.emplace_back(Term{axis, *step}));
    }
  }
}

std::optional<Index> fit(std::span<const LaneMap> maps, const MeasuredAccess& access, Dim3 block,
                         bool across_blocks, bool ends_only) {
  std::vector<Point> points;
  for (const LaneMap& map : maps) {
    const Request& request = *map.request;
    if (request.visit == Request::kUnknownVisit && maps.size() > 1) continue;
    const int64_t first_x = across_blocks ? int64_t{request.block.x} * block.x : 0;
    for (const auto& [lane, thread, address] : map.lanes) {
      if (ends_only && lane != map.lanes.front().lane && lane != map.lanes.back().lane) continue;
      points.push_back({{first_x + thread.x, thread.y, thread.z, request.block.x, request.block.y,
                         request.block.z, request.visit},
                        address - static_cast<int64_t>(access.buffer_start)});
    }
  }
  if (points.empty()) return std::nullopt;
  Index index{.x_spans_blocks = across_blocks};
  peel_lanes(points, index);
  if (index.terms.empty() && block.x > 1) return std::nullopt;
  peel_other_axes(points, index);
  index.start_bytes = std::ranges::min(points).rest;
  index.complete =
      std::ranges::all_of(points, [&](const Point& point) { return point.rest == index.start_bytes; });
  return index;
}

}  // namespace

std::optional<Index> fit_index(std::span<const LaneMap> maps, const MeasuredAccess& access,
                               const MeasuredLaunch& launch) {
  // Most indices step evenly from lane to lane. The ends of each request then say all, in a fraction of the
  // time.
  const bool even = std::ranges::all_of(maps, [&](const LaneMap& map) {
    return map.rows == 1 && map.exact_step && map.exact_step == maps.front().exact_step;
  });
  // One block in the middle of the grid doesn't show whether the index goes on through the others.
  const bool may_span_blocks =
      access.space == Space::global && std::ranges::any_of(maps, [&](const LaneMap& map) {
        return map.request->block.x == 0 || map.request->block.x != maps.front().request->block.x;
      });
  if (even && may_span_blocks) {
    std::optional<Index> quick = fit(maps, access, launch.block, true, true);
    if (quick && quick->complete && !quick->terms.empty() && quick->step(Axis::block_x).value_or(0) == 0 &&
        quick->terms.front() == Term{Axis::thread_x, maps.front().exact_step.value_or(0)}) {
      return quick;
    }
  }
  std::optional<Index> across;
  if (may_span_blocks) {
    across = fit(maps, access, launch.block, true, false);
    if (across && across->complete && across->step(Axis::block_x).value_or(0) == 0) return across;
  }
  const std::optional<Index> within = fit(maps, access, launch.block, false, false);
  return within ? within : across;
}

std::vector<Term> lane_terms(const Index& index, int64_t lanes) {
  std::vector<Term> terms;
  std::ranges::copy_if(index.terms, std::back_inserter(terms), [&](const Term& term) {
    return term.axis == Axis::thread_x && (term.divisor < kWarpSize || term.divisor <= lanes);
  });
  return terms;
}

}  // namespace coalcheck::checks
