#include "capture/placement.h"

#include <algorithm>

#include "support/error.h"
#include "support/text.h"

namespace coalcheck::capture {
namespace {

constexpr uint64_t kAlignmentBytes = 1024;  // Textures need more than the 256 B that buffers are promised.
constexpr uint64_t kSampleSlackBytes = 1 << 20;
constexpr uint64_t kGuessedBytesPerThread = 1024;
constexpr uint64_t kLeastGuessBytes = 256 << 20;

// Buffers without a size get the CPU pass's extent, if there was a pass.
Placement least_layout(const launch::Launch& launch, const simulate::Outcome* outcome,
                       uint64_t memory_bytes) {
  Placement placement;
  uint64_t needed_bytes = 0;
  for (size_t index = 0; index < launch.buffers.size(); ++index) {
    const uint64_t size_bytes =
        launch.buffers[index].size_bytes.value_or(outcome != nullptr ? outcome->extents_bytes.at(index) : 0);
    placement.slots.push_back(
        {.size_bytes = size_bytes, .written = outcome == nullptr || outcome->written.at(index)});
    needed_bytes += std::min(size_bytes, UINT64_MAX - needed_bytes);
  }
  if (needed_bytes > memory_bytes) {
    throw BadInput("the buffers take {}, and the GPU has {} free. Use a smaller launch, or --via cpu",
                   format_bytes(needed_bytes), format_bytes(memory_bytes));
  }
  return placement;
}

uint64_t guessed_bytes(const launch::Launch& launch) {
  const uint64_t blocks = std::min<uint64_t>(launch.grid.volume(), UINT32_MAX);
  return std::max(kLeastGuessBytes, blocks * launch.block.volume() * kGuessedBytesPerThread);
}

// Gives the buffers without a size room for what the CPU didn't see, from half of the memory that is left.
void add_slack(Placement& placement, const launch::Launch& launch, Placement::Sizes sizes,
               uint64_t memory_bytes) {
  for (const Placement::Slot& slot : placement.slots) memory_bytes -= slot.size_bytes;
  for (size_t index = 0; index < placement.slots.size(); ++index) {
    if (launch.buffers[index].size_bytes) continue;
    uint64_t& size_bytes = placement.slots[index].size_bytes;
    const uint64_t wanted_bytes =
        sizes == Placement::Sizes::guessed ? guessed_bytes(launch) : size_bytes + kSampleSlackBytes;
    size_bytes += std::min(wanted_bytes, memory_bytes / 2 / placement.slots.size());
    placement.sizes = sizes;
  }
}

}  // namespace

Placement place_buffers(const launch::Launch& launch, const simulate::Outcome* outcome,
                        uint64_t memory_bytes) {
  Placement placement = least_layout(launch, outcome, memory_bytes);
  if (outcome == nullptr) {
    add_slack(placement, launch, Placement::Sizes::guessed, memory_bytes);
  } else if (outcome->result.coverage.sampled()) {
    add_slack(placement, launch, Placement::Sizes::from_sample, memory_bytes);
  }
  // The sizes fit in the GPU's memory, so no sum overflows.
  for (Placement::Slot& slot : placement.slots) {
    slot.offset_bytes = placement.total_bytes;
    placement.total_bytes += (slot.size_bytes / kAlignmentBytes + 1) * kAlignmentBytes;
  }
  return placement;
}

void require_fit(const launch::Launch& launch, uint64_t memory_bytes) {
  least_layout(launch, nullptr, memory_bytes);
}

}  // namespace coalcheck::capture
