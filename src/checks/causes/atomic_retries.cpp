#include "checks/causes/atomic_retries.h"

#include <bit>

#include "checks/launch.h"
#include "timing/atomics.h"

namespace coalcheck::checks {

void check_atomic_retries(Launch& launch) {
  using timing::Retries;
  const timing::Recording& recording = launch.recording;
  std::vector<timing::Contention> contention;
  for (uint32_t array = 0; array < recording.arrays.size(); ++array) {
    const std::vector<uint32_t> loops = launch.streams_where([&](const Stream& stream, uint32_t) {
      return stream.array == array && stream.retries != Retries::none;
    });
    if (loops.empty()) continue;
    if (contention.empty()) contention = timing::contention_of(recording, launch.gpu);
    // A lock or a hash table is meant to fail at times.
    if (contention[array].is_racing) continue;
    const Stream& first = recording.streams[loops.front()];
    const bool in_shared = first.space == MemorySpace::shared;
    std::vector<Remedy> remedies;
    if (in_shared) {
      // The copies leave room for the block's other arrays.
      const double room = kStaticSharedBytes / 2.0 / recording.arrays[array].span_bytes();
      const uint32_t copies = std::bit_floor(static_cast<uint32_t>(std::min<double>(room, kWarpSize)));
      if (copies > 1) remedies.push_back(remedy(RemedyKind::replicate, edit::Replicate{copies}));
    } else {
      remedies.push_back(remedy(RemedyKind::native_atomic, edit::NativeAtomic{}));
    }
    const Launch::LaneUse& lanes = launch.lanes[loops.front()];
    if (lanes.active >= 2 * lanes.addresses) {
      remedies.push_back(remedy(RemedyKind::reduce_first, edit::CombineLanes{}));
    }
    launch.found.push_back({.cause = Cause::atomic_retries,
                            .seen = AtomicRetries{first.retries, in_shared, contention[array].rivals},
                            .streams = loops,
                            .remedies = std::move(remedies),
                            .only_if_costly = true});
  }
}

}  // namespace coalcheck::checks
