#include "timing/block_steps.h"

#include <algorithm>
#include <cstdlib>
#include <span>

#include "types/rules.h"

namespace coalcheck::timing {
namespace {

constexpr std::array kAxes = {&Dim3::x, &Dim3::y, &Dim3::z};

// Where another block's warp is, when it makes the request that the first block's warp made.
struct Sighting {
  std::array<int64_t, 3> blocks_apart;
  int64_t moved_bytes;
  double mean_distance_bytes;
};

std::optional<Sighting> compare(const RecordedRequest& first, Dim3 first_block, const RecordedRequest& other,
                                Dim3 other_block) {
  const LaneMask common = first.active & other.active;
  if (first.warp != other.warp || first.visit != other.visit || common == 0) return std::nullopt;
  const auto moved = [&](uint32_t lane) {
    return static_cast<int64_t>(other.addresses[lane] - first.addresses[lane]);
  };
  Sighting sighting{{}, moved(*EachLane{common}), 0};
  for (const uint32_t lane : EachLane{common}) {
    sighting.mean_distance_bytes += static_cast<double>(std::abs(moved(lane))) / std::popcount(common);
  }
  for (size_t axis = 0; axis < kAxes.size(); ++axis) {
    sighting.blocks_apart[axis] = int64_t{other_block.*kAxes[axis]} - first_block.*kAxes[axis];
  }
  return sighting;
}

BlockSteps steps_from(const std::vector<Sighting>& sightings, Dim3 grid) {
  BlockSteps steps;
  std::array<int64_t, 3> bytes{};
  bool regular = true;
  for (size_t axis = 0; axis < kAxes.size(); ++axis) {
    std::array<int64_t, 3> next{};
    next[axis] = 1;
    const auto neighbour = std::ranges::find(sightings, next, &Sighting::blocks_apart);
    if (neighbour == sightings.end()) {
      regular &= grid.*kAxes[axis] == 1;
      continue;
    }
    bytes[axis] = neighbour->moved_bytes;
    if (!steps.usual_distance_bytes) steps.usual_distance_bytes = neighbour->mean_distance_bytes;
  }
  for (const auto& [apart, moved_bytes, distance] : sightings) {
    uint64_t predicted = 0;  // Unsigned, as steps that are wrong may overflow.
    for (size_t axis = 0; axis < kAxes.size(); ++axis) {
      predicted += static_cast<uint64_t>(apart[axis]) * bytes[axis];
    }
    regular &= predicted == static_cast<uint64_t>(moved_bytes);
  }
  if (regular) steps.bytes = bytes;
  steps.drift_bytes = steps.usual_distance_bytes.value_or(0);
  // A distance of a word or two is too coarse, so the furthest block tells.
  const auto blocks_between = [&](const Sighting& sighting) {
    const auto [x, y, z] = sighting.blocks_apart;
    return std::abs(x + grid.x * (y + grid.y * z));
  };
  if (!sightings.empty() && (steps.drift_bytes == 0 || (!regular && steps.drift_bytes <= 2 * kBankBytes))) {
    const Sighting& furthest = *std::ranges::max_element(sightings, {}, blocks_between);
    steps.drift_bytes =
        furthest.mean_distance_bytes / static_cast<double>(std::max<int64_t>(blocks_between(furthest), 1));
  }
  return steps;
}

}  // namespace

std::vector<BlockSteps> find_block_steps(const Recording& recording) {
  std::vector<BlockSteps> steps(recording.streams.size());
  if (recording.blocks.empty()) return steps;
  const RecordedBlock& first = recording.blocks.front();
  std::vector<const RecordedRequest*> anchors(steps.size());
  for (const RecordedRequest& request : first.requests) {
    if (anchors[request.stream] == nullptr) anchors[request.stream] = &request;
  }
  std::vector<std::vector<Sighting>> sightings(steps.size());
  for (const RecordedBlock& block : std::span(recording.blocks).subspan(1)) {
    for (const RecordedRequest& request : block.requests) {
      if (anchors[request.stream] == nullptr) continue;
      if (const auto sighting = compare(*anchors[request.stream], first.position, request, block.position)) {
        sightings[request.stream].push_back(*sighting);
      }
    }
  }
  for (size_t stream = 0; stream < steps.size(); ++stream) {
    if (anchors[stream] != nullptr) steps[stream] = steps_from(sightings[stream], recording.grid);
    if (const RecordedRequest* anchor = anchors[stream]; anchor != nullptr && anchor->active != 0) {
      uint64_t lowest = UINT64_MAX;
      uint64_t highest = 0;
      for (const uint32_t lane : EachLane{anchor->active}) {
        lowest = std::min(lowest, anchor->addresses[lane]);
        highest = std::max(highest, anchor->addresses[lane]);
      }
      steps[stream].request_span_bytes = static_cast<double>(highest - lowest);
    }
    if (!first.whole) steps[stream].bytes.reset();  // Samples are too few to stand for a block.
  }
  return steps;
}

}  // namespace coalcheck::timing
