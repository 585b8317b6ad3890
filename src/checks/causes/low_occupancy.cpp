#include "checks/causes/low_occupancy.h"

#include "checks/launch.h"
#include "timing/occupancy.h"

namespace coalcheck::checks {

void check_low_occupancy(Launch& launch) {
  const timing::Recording& recording = launch.recording;
  using Because = LowOccupancy::Because;
  const timing::GpuModel& gpu = launch.gpu;
  const timing::BlockNeeds& needs = recording.needs;
  const uint32_t warps = launch.time.resident_warps;
  // An SM without a block is lost time, whatever the others are busy with.
  const bool leaves_sms_idle = recording.block_count * recording.filling.times < gpu.sms;
  const bool only_waits = 2 * warps <= gpu.warps_per_sm && launch.busy_share(Part::latency) >= 0.7;
  const bool leaves_schedulers_idle = warps < timing::kSchedulers;
  if (!leaves_sms_idle && !leaves_schedulers_idle && !only_waits) return;
  const timing::Occupancy room = timing::occupancy(needs, gpu);
  const uint32_t most_blocks = std::min(gpu.blocks_per_sm, gpu.warps_per_sm / needs.warps());
  LowOccupancy seen{.warps = warps, .most_warps = gpu.warps_per_sm, .threads = needs.threads};
  Remedy more_warps = remedy(RemedyKind::more_warps, edit::FillSm{});
  if (leaves_sms_idle || warps < room.blocks * needs.warps()) {
    seen.amount = static_cast<uint32_t>(recording.block_count);
    seen.sms = gpu.sms;
    const bool is_tiny = needs.threads < kWarpSize;
    seen.better_threads = is_tiny ? timing::kUsualThreads : needs.threads;
    seen.better_amount =
        (is_tiny ? gpu.warps_per_sm * kWarpSize / timing::kUsualThreads : most_blocks) * gpu.sms;
    if (is_tiny) more_warps.edits.insert(more_warps.edits.begin(), edit::FillWarps{});
  } else if (room.limit == timing::Occupancy::Limit::registers) {
    seen.because = Because::registers;
    seen.amount = needs.registers;
    seen.better_amount = gpu.registers_per_sm / (most_blocks * needs.warps() * kWarpSize);
  } else if (room.limit == timing::Occupancy::Limit::shared_memory) {
    seen.because = Because::shared_memory;
    seen.amount = needs.shared_bytes;
    seen.better_amount = (gpu.shared_bytes_per_sm / most_blocks / 1024 - 1) * 1024;
  } else {
    return;
  }
  launch.found.push_back({.cause = Cause::low_occupancy,
                          .seen = seen,
                          .streams = launch.global_streams(),
                          .remedies = {std::move(more_warps)},
                          .only_if_costly = true,
                          .is_about_shape = true});
}

}  // namespace coalcheck::checks
