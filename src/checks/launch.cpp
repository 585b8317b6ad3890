#include "checks/launch.h"

#include "types/rules.h"

namespace coalcheck::checks {

Launch::Launch(const timing::Recording& recorded, const timing::LaunchTime& estimated,
               const std::vector<timing::MeanTraffic>& mean_traffic, const timing::GpuModel& model)
    : recording(recorded), time(estimated), means(mean_traffic), lanes(recorded.streams.size()), gpu(model) {
  for (const timing::RecordedBlock& block : recording.blocks) {
    for (const timing::RecordedRequest& request : block.requests) {
      const Stream& stream = recording.streams[request.stream];
      const LaneMask distinct = first_at_each_address(request.addresses, request.active);
      lanes[request.stream].active += static_cast<double>(std::popcount(request.active)) / stream.recorded;
      lanes[request.stream].addresses += static_cast<double>(std::popcount(distinct)) / stream.recorded;
      lanes[request.stream].first_lane += static_cast<double>(request.active & 1) / stream.recorded;
    }
  }
}

std::vector<uint32_t> Launch::streams_where(const std::function<bool(const Stream&, uint32_t)>& holds) const {
  std::vector<uint32_t> streams;
  for (uint32_t index = 0; index < recording.streams.size(); ++index) {
    if (recording.streams[index].recorded != 0 && !recording.streams[index].bulk &&
        holds(recording.streams[index], index)) {
      streams.push_back(index);
    }
  }
  std::ranges::stable_sort(streams, std::greater{},
                           [&](uint32_t index) { return recording.streams[index].requests; });
  return streams;
}

std::vector<uint32_t> Launch::global_streams() const {
  return streams_where([](const Stream& stream, uint32_t) { return stream.space == MemorySpace::global; });
}

}  // namespace coalcheck::checks
