#include "checks/rows/lane_map.h"

#include <algorithm>
#include <map>
#include <span>

namespace coalcheck::checks {
namespace {

// The share of neighbouring lanes that must be one step apart for it to be the usual step. Rows of three
// lanes that an index wraps around reach it, and random indices don't.
constexpr double kUsualStepShare = 2.0 / 3;

std::vector<Run> runs_of(std::span<const LaneAddress> lanes, int64_t width_bytes) {
  std::vector<int64_t> addresses;
  for (const LaneAddress& lane : lanes) addresses.push_back(lane.address);
  std::ranges::sort(addresses);
  std::vector<Run> runs;
  for (const int64_t address : addresses) {
    if (runs.empty() || address > runs.back().start + runs.back().size_bytes) runs.push_back({address, 0});
    runs.back().size_bytes = address + width_bytes - runs.back().start;
  }
  return runs;
}

}  // namespace

bool same_row(Dim3 a, Dim3 b) { return a.y == b.y && a.z == b.z; }

LaneMap::LaneMap(const Request& sample, Dim3 block, uint32_t width_bytes) : request(&sample) {
  const uint64_t first_thread = uint64_t{sample.warp} * kWarpSize;
  for (const uint32_t lane : EachLane{sample.active}) {
    // Without the top bits, differences can't overflow.
    const auto address = static_cast<int64_t>(sample.addresses[lane] << 8 >> 8);
    lanes.push_back({lane, block.coordinates(first_thread + lane), address});
  }
  runs = runs_of(lanes, width_bytes);
  has_idle_lanes = lanes.size() < std::min<uint64_t>(kWarpSize, block.volume() - first_thread);

  std::map<int64_t, size_t> step_counts;
  size_t pairs = 0;
  size_t row_start = 0;
  for (size_t n = 1; n <= lanes.size(); ++n) {
    const bool row_ends = n == lanes.size() || !same_row(lanes[n].thread, lanes[n - 1].thread);
    if (row_ends) {
      rows_are_runs &= runs_of(std::span(lanes).subspan(row_start, n - row_start), width_bytes).size() == 1;
      rows += n < lanes.size() ? 1 : 0;
      row_start = n;
    }
    // A block one thread wide has no x to step along, so its lanes stand in.
    if (n == lanes.size() || (row_ends && block.x > 1)) continue;
    const int64_t distance = lanes[n].address - lanes[n - 1].address;
    const int64_t apart = lanes[n].lane - lanes[n - 1].lane;
    ++pairs;
    if (distance % apart == 0) ++step_counts[distance / apart];
  }
  for (const auto& [step, count] : step_counts) {
    if (count == pairs) exact_step = step;
    if (static_cast<double>(count) >= kUsualStepShare * static_cast<double>(pairs)) usual_step = step;
  }
}

std::optional<int64_t> LaneMap::run_spacing() const {
  if (runs.size() < 2) return std::nullopt;
  const auto end = [&](size_t n) { return runs[n].start + runs[n].size_bytes; };
  const int64_t spacing = runs.size() > 2 || runs[0].size_bytes < runs[1].size_bytes
                              ? end(1) - end(0)
                              : runs[1].start - runs[0].start;
  for (size_t n = 2; n < runs.size(); ++n) {
    if (runs[n].start - runs[n - 1].start != spacing) return std::nullopt;
  }
  return spacing;
}

}  // namespace coalcheck::checks
