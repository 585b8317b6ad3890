#include "checks/causes/async_copy.h"

#include "checks/group.h"
#include "checks/launch.h"

namespace coalcheck::checks {

bool splits_sectors(const Judged& judged) { return judged.shows<evidence::SplitSectors>() != nullptr; }

void check_split_sectors(const Group&, Diagnosis& diagnosis) {
  diagnosis.seen = SplitSectors{};
  diagnosis.propose(RemedyKind::swizzle, {edit::Regroup{}});
}

void check_landing_conflict(Launch& launch) {
  const timing::Recording& recording = launch.recording;
  for (uint32_t array = 0; array < recording.arrays.size(); ++array) {
    const std::vector<uint32_t> landings = launch.streams_where([&](const Stream& stream, uint32_t index) {
      const timing::MeanTraffic& mean = launch.means[index];
      return stream.array == array && stream.space == MemorySpace::shared && stream.asynchronous &&
             mean.sectors >= 1.5 * mean.ideal_sectors;
    });
    if (landings.empty()) continue;
    const timing::MeanTraffic& mean = launch.means[landings.front()];
    LandingConflict seen{mean.sectors, mean.ideal_sectors, recording.streams[landings.front()].width_bytes};
    for (const timing::RecordedRequest& request : recording.blocks.front().requests) {
      if (request.stream != landings.front() || (request.active & 7) != 7) continue;
      const uint64_t step = request.addresses[1] - request.addresses[0];
      if (step == request.addresses[2] - request.addresses[1] && step >= kSectorBytes &&
          step < recording.needs.shared_bytes) {
        seen.row_bytes = step;
      }
    }
    std::vector<Remedy> remedies;
    if (seen.row_bytes != 0) {
      const auto bytes = static_cast<uint64_t>(recording.arrays[array].span_bytes());
      remedies.push_back(remedy(RemedyKind::pad, edit::Pad{seen.row_bytes, seen.width_bytes}));
      remedies.back().price = {Space::shared, bytes,
                               bytes + (bytes + seen.row_bytes - 1) / seen.row_bytes * seen.width_bytes};
    } else {
      remedies.push_back(remedy(RemedyKind::remap, edit::Regroup{}));
    }
    launch.found.push_back({Cause::bank_conflict, seen, landings, std::move(remedies)});
  }
}

}  // namespace coalcheck::checks
