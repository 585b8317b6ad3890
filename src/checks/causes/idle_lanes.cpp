#include "checks/causes/idle_lanes.h"

#include <map>

#include "checks/launch.h"

namespace coalcheck::checks {
namespace {

// An access with full warps rules the finding out, unless it has under this share of the average access's
// requests.
constexpr double kShareThatCounts = 0.1;

// Whether threads store to the same elements again and again, as one does that tracks a running maximum. Its
// steps can't be given to other threads.
bool overwrites_its_results(const Launch& launch, const std::vector<uint32_t>& streams) {
  std::map<uint32_t, double> stored_bytes;  // By array.
  for (const uint32_t index : streams) {
    const Stream& stream = launch.recording.streams[index];
    if (stream.op != Op::store) continue;
    stored_bytes[stream.array] += stream.requests * launch.lanes[index].active * stream.width_bytes;
  }
  return std::ranges::any_of(stored_bytes, [&](const auto& stored) {
    return stored.second > 2 * launch.recording.arrays[stored.first].used_bytes;
  });
}

}  // namespace

void check_idle_lanes(Launch& launch) {
  const timing::Recording& recording = launch.recording;
  if (launch.has_found(Cause::idle_lanes)) return;
  const std::vector<uint32_t> all = launch.global_streams();
  double requests = 0;
  for (const uint32_t index : all) requests += recording.streams[index].requests;
  std::vector<uint32_t> idle;
  double most_lanes = 0;
  double idle_requests = 0;
  double broadcasts = 0;
  for (const uint32_t index : all) {
    if (launch.lanes[index].active > kFewLanes && launch.lanes[index].addresses < 2) {
      broadcasts += recording.streams[index].requests;
    } else if (launch.lanes[index].active <= kFewLanes) {
      idle.push_back(index);
      idle_requests += recording.streams[index].requests;
      most_lanes = std::max(most_lanes, launch.lanes[index].active);
    } else if (recording.streams[index].requests >
               kShareThatCounts * requests / static_cast<double>(all.size())) {
      return;
    }
  }
  // A few loads of one value for the whole warp, such as a row's start, say nothing either way. Many more
  // show that all lanes are busy, as in a binary search.
  constexpr double kMostBroadcastsForARequest = 8;
  if (broadcasts > kMostBroadcastsForARequest * idle_requests) return;
  // Where a few lanes only store, all may have worked on the result.
  const auto writes = [&](uint32_t index) { return recording.streams[index].op != Op::load; };
  if (std::ranges::all_of(idle, writes) || recording.needs.shared_bytes != 0 ||
      recording.block_count * recording.needs.warps() < kWarpSize) {
    return;
  }
  const bool any_lane = launch.lanes[idle.front()].first_lane < 0.5;
  if (any_lane && overwrites_its_results(launch, idle)) return;
  launch.found.push_back({.cause = Cause::idle_lanes,
                          .seen = IdleLanes{most_lanes, any_lane},
                          .streams = idle,
                          .remedies = {remedy(RemedyKind::remap, edit::FillWarps{})},
                          .only_if_costly = true});
}

}  // namespace coalcheck::checks
