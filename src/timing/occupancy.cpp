#include "timing/occupancy.h"

#include <algorithm>

#include "support/numbers.h"

namespace coalcheck::timing {
namespace {

constexpr uint32_t kRegisterStep = 8;  // Of a thread.
constexpr uint32_t kSharedStepBytes = 128;
constexpr uint32_t kReservedSharedBytes = 1024;  // For each block, from sm_80 on.
constexpr uint32_t kLeastL1Bytes = 28 << 10;     // What is left beside the most shared memory.

}  // namespace

uint32_t warps_by_registers(uint32_t registers, const GpuModel& gpu) {
  const uint32_t warp_registers = round_up(std::max(registers, 1U), kRegisterStep) * kWarpSize;
  return gpu.registers_per_sm / kSchedulers / warp_registers * kSchedulers;
}

Occupancy occupancy(const BlockNeeds& needs, const GpuModel& gpu) {
  const uint32_t shared_bytes = round_up(std::max(needs.shared_bytes, 1U), kSharedStepBytes) +
                                (gpu.device.arch.sm >= 80 ? kReservedSharedBytes : 0);
  // In the order of Occupancy::Limit.
  const std::array most = {gpu.warps_per_sm / needs.warps(), gpu.blocks_per_sm,
                           warps_by_registers(needs.registers, gpu) / needs.warps(),
                           gpu.shared_bytes_per_sm / shared_bytes};
  const auto least = std::ranges::min_element(most);
  const uint32_t blocks = std::max(*least, 1U);
  return {blocks, static_cast<Occupancy::Limit>(least - most.begin()),
          kLeastL1Bytes + gpu.shared_bytes_per_sm - std::min(blocks * shared_bytes, gpu.shared_bytes_per_sm)};
}

}  // namespace coalcheck::timing
