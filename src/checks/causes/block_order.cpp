#include "checks/causes/block_order.h"

#include "checks/launch.h"

namespace coalcheck::checks {

void check_block_order(Launch& launch) {
  // In a wave of a thousand blocks, so many rows leave the wave about square.
  constexpr uint32_t kMostRows = 32;
  const timing::Recording& recording = launch.recording;
  if (recording.grid.x == 1 || recording.grid.y == 1 || recording.arrays.empty()) return;
  const auto reread_bytes = [](const timing::Array& array) {
    return array.dram.read_bytes - array.sector_bytes;
  };
  const auto worst = std::ranges::max_element(recording.arrays, {}, reread_bytes);
  const std::vector<uint32_t> loads = launch.streams_where([&](const Stream& stream, uint32_t) {
    return &recording.arrays[stream.array] == &*worst && stream.op == Op::load;
  });
  if (loads.empty() || reread_bytes(*worst) <= worst->sector_bytes / 2) return;
  launch.found.push_back({.cause = Cause::block_order,
                          .seen = BlockOrder{worst->sector_bytes, worst->dram.read_bytes, recording.grid.x},
                          .streams = loads,
                          .remedies = {remedy(RemedyKind::group_blocks,
                                              edit::GroupBlocks{std::min(recording.grid.y, kMostRows)})},
                          .only_if_costly = true});
}

}  // namespace coalcheck::checks
