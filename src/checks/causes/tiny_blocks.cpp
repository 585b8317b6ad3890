#include "checks/causes/tiny_blocks.h"

#include "checks/launch.h"
#include "simulate/facts/dependences.h"

namespace coalcheck::checks {

void check_tiny_blocks(Launch& launch) {
  const timing::Recording& recording = launch.recording;
  const Dim3 block = recording.block;
  const uint32_t threads = recording.needs.threads;
  const uint32_t merged = std::bit_floor(timing::kUsualThreads / threads);
  const bool idle = recording.has_idle_blocks();
  const bool start_slowly =
      !recording.filling.ignores_block_size && launch.busy_share(Part::block_starts) > 0.8;
  if (merged < 2 || !(idle || start_slowly)) return;
  // Blocks grow along x as far as the grid goes, and then along y.
  const uint32_t along_x = std::min(merged, std::bit_floor(recording.grid.x));
  const Dim3 better{block.x * along_x, block.y * (merged / along_x), block.z};
  const Dim3 grid{(recording.grid.x - 1) / along_x + 1, (recording.grid.y - 1) / (merged / along_x) + 1,
                  recording.grid.z};
  std::vector<Remedy> remedies;
  // Threads that exchange values rely on the shape of their block.
  if (recording.needs.shared_bytes == 0 &&
      (launch.program == nullptr || !simulate::lanes_exchange_values(*launch.program))) {
    remedies.push_back(remedy(RemedyKind::block_shape, edit::Reshape{better}));
  }
  remedies.push_back({.kind = RemedyKind::remap, .edits = {edit::FillWarps{}, edit::FillSm{}}});
  launch.found.push_back({.cause = idle ? Cause::idle_lanes : Cause::low_occupancy,
                          .seen = TinyBlocks{block, better, grid},
                          .streams = launch.global_streams(),
                          .remedies = std::move(remedies),
                          .only_if_costly = !idle,
                          .is_about_shape = true});
}

}  // namespace coalcheck::checks
