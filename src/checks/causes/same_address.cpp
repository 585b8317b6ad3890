#include "checks/causes/same_address.h"

#include "checks/group.h"
#include "checks/launch.h"

namespace coalcheck::checks {
namespace {

// From the lowest address that a stream has in the first block to the highest.
uint64_t span_in_block(const timing::Recording& recording, uint32_t stream) {
  uint64_t lowest = UINT64_MAX;
  uint64_t highest = 0;
  for (const timing::RecordedRequest& request : recording.blocks.front().requests) {
    for (const uint32_t lane : EachLane{request.stream == stream ? request.active : 0}) {
      lowest = std::min<uint64_t>(lowest, request.addresses[lane]);
      highest = std::max<uint64_t>(highest, request.addresses[lane]);
    }
  }
  return highest - std::min(lowest, highest);
}

}  // namespace

bool updates_one_word(const Judged& judged) {
  const auto* queued = judged.shows<evidence::Queued>();
  return queued != nullptr && queued->why == evidence::Queued::Why::same_word;
}

void check_same_word(const Group&, Diagnosis& diagnosis) {
  diagnosis.cause = Cause::same_address;
  diagnosis.seen = SameWord{};
  diagnosis.propose(RemedyKind::reduce_first, {edit::CombineLanes{}});
}

void check_same_address(Launch& launch) {
  const timing::Recording& recording = launch.recording;
  for (uint32_t array = 0; array < recording.arrays.size(); ++array) {
    const std::vector<uint32_t> atomics = launch.streams_where([&](const Stream& stream, uint32_t) {
      return stream.array == array && stream.space == MemorySpace::global && stream.op == Op::atomic &&
             stream.retries == timing::Retries::none;
    });
    if (atomics.empty()) continue;
    const double lanes = launch.lanes[atomics.front()].active / launch.lanes[atomics.front()].addresses;
    if (lanes < 2 && launch.busy_share(Part::atomics) < 0.5) continue;
    // A block can gather its updates in as much shared memory as it may declare.
    if (lanes < 2 && span_in_block(recording, atomics.front()) > kStaticSharedBytes) continue;
    std::vector<Remedy> remedies;
    if (lanes >= 2) remedies.push_back(remedy(RemedyKind::reduce_first, edit::CombineLanes{}));
    remedies.push_back(remedy(RemedyKind::stage, edit::Regroup{.through_shared = true}));
    launch.found.push_back({Cause::same_address,
                            SameAddress{lanes, recording.streams[atomics.front()].atomic_use}, atomics,
                            std::move(remedies)});
  }
}

}  // namespace coalcheck::checks
