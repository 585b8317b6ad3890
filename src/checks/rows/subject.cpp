#include "checks/rows/subject.h"

#include "checks/rows/index_fit.h"
#include "types/rules.h"

namespace coalcheck::checks {
namespace {

// From a lane of one request to the same lane of another. It takes a middle one, as the outer lanes may be
// clamped at the edge of an array.
std::optional<int64_t> lane_distance(const Request& from, const Request& to) {
  const LaneMask common = from.active & to.active;
  if (common == 0) return std::nullopt;
  constexpr LaneMask kUpperHalf = kAllLanes << kWarpSize / 2;
  const uint32_t lane = (common & kUpperHalf) != 0 ? *EachLane{common & kUpperHalf} : *EachLane{common};
  return static_cast<int64_t>((to.addresses[lane] - from.addresses[lane]) << 8) >> 8;
}

// Collects distances over so many units, and gives the step for one unit if they all agree on it.
class Consensus {
 public:
  void add(std::optional<int64_t> distance, int64_t units = 1) {
    if (!distance) return;
    agreed_ &= *distance % units == 0 && step_.value_or(*distance / units) == *distance / units;
    step_ = *distance / units;
  }
  std::optional<int64_t> step() const { return agreed_ ? step_ : std::nullopt; }

 private:
  std::optional<int64_t> step_;
  bool agreed_ = true;
};

}  // namespace

Subject::Subject(const MeasuredAccess& measured, const MeasuredLaunch& whole, const SourceFacts& facts)
    : access(measured), launch(whole), id(id_of(measured)), width(measured.width_bytes), facts_(facts) {
  for (const Request& sample : access.samples) {
    if (sample.active != 0) maps.emplace_back(sample, launch.block, access.width_bytes);
  }
}

std::optional<int64_t> Subject::row_step(int64_t step_x) const {
  const auto along = launch.block.y > 1 ? &Dim3::y : &Dim3::z;
  struct Row {
    const Request* request;
    Dim3 thread;
    int64_t origin;
  };
  std::vector<Row> rows;
  for (const LaneMap& map : maps) {
    for (size_t n = 0; n < map.lanes.size() && map.request->visit == 0; ++n) {
      const LaneAddress& lane = map.lanes[n];
      if (n > 0 && same_row(lane.thread, map.lanes[n - 1].thread)) continue;
      rows.push_back({map.request, lane.thread, lane.address - lane.thread.x * step_x});
    }
  }
  Consensus consensus;
  for (const Row& from : rows) {
    Dim3 next = from.thread;
    ++(next.*along);
    for (const Row& to : rows) {
      if (same_row(next, to.thread) && from.request->block == to.request->block) {
        consensus.add(to.origin - from.origin);
      }
    }
  }
  return consensus.step();
}

std::optional<int64_t> Subject::block_step(uint32_t Dim3::*axis) const {
  Consensus consensus;
  for (const Request& from : access.samples) {
    for (const Request& to : access.samples) {
      Dim3 moved = from.block;
      moved.*axis = to.block.*axis;
      if (moved != to.block || to.block.*axis <= from.block.*axis || from.warp != to.warp ||
          !from.same_visit(to)) {
        continue;
      }
      consensus.add(lane_distance(from, to), to.block.*axis - from.block.*axis);
    }
  }
  return consensus.step();
}

std::optional<int64_t> Subject::warp_step() const {
  Consensus consensus;
  for (const LaneMap& from : maps) {
    for (const LaneMap& to : maps) {
      const Request& a = *from.request;
      const Request& b = *to.request;
      if (a.block != b.block || !a.same_visit(b) || a.warp + 1 != b.warp) continue;
      if (same_row(from.lanes.front().thread, to.lanes.back().thread)) consensus.add(lane_distance(a, b));
    }
  }
  return consensus.step();
}

std::optional<int64_t> Subject::visit_step() const {
  Consensus consensus;
  for (const Request& from : access.samples) {
    for (const Request& to : access.samples) {
      if (from.block == to.block && from.warp == to.warp && from.visit == 0 && to.visit == 1) {
        consensus.add(lane_distance(from, to));
      }
    }
  }
  return consensus.step();
}

std::optional<int64_t> Subject::distance_to(const Subject& other) const {
  for (const Request& from : access.samples) {
    for (const Request& to : other.access.samples) {
      if (from.block != to.block || from.warp != to.warp || !from.same_visit(to)) continue;
      if (const auto distance = lane_distance(from, to)) return distance;
    }
  }
  return std::nullopt;
}

bool Subject::is_copy(const Subject& other) const {
  return other.id.stack == id.stack && other.access.op == access.op && other.width == width;
}

Traffic Subject::cost(const Request& request) const {
  if (access.space == Space::global) {
    return global_traffic(request.addresses, request.active, access.width_bytes, access.op, launch.arch);
  }
  // ldmatrix follows the rule of stores.
  return shared_traffic(request.addresses, request.active, access.width_bytes,
                        access.form == Form::matrix ? Op::store : access.op);
}

uint64_t Subject::excess(const Request& request) const {
  const Traffic traffic = cost(request);
  return traffic.excess_bytes() + traffic.excess_wavefronts();
}

const std::optional<Index>& Subject::index() const {
  if (!fitted_) index_ = fit_index(maps, access, launch);
  fitted_ = true;
  return index_;
}

const Declaration& Subject::declaration() const {
  if (!declaration_) declaration_ = facts_.declaration(access);
  return *declaration_;
}

}  // namespace coalcheck::checks
