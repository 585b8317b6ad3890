#include "checks/causes/constant_divergence.h"

#include "checks/launch.h"

namespace coalcheck::checks {

void check_constant_divergence(Launch& launch) {
  for (uint32_t array = 0; array < launch.recording.arrays.size(); ++array) {
    // For constant memory, the sectors of a request count its distinct addresses.
    const std::vector<uint32_t> reads = launch.streams_where([&](const Stream& stream, uint32_t index) {
      return stream.array == array && stream.space == MemorySpace::constant &&
             launch.means[index].sectors >= 2;
    });
    if (reads.empty()) continue;
    const ConstantDivergence seen{launch.means[reads.front()].sectors};
    const Remedy to_global = remedy(RemedyKind::move_to_global, edit::ToGlobal{});
    launch.found.push_back({Cause::constant_divergence, seen, reads, {to_global}});
  }
}

}  // namespace coalcheck::checks
