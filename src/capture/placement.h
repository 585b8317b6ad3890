// Where a launch's buffers lie in the one allocation that all launches on the GPU share.
#pragma once

#include <cstdint>
#include <vector>

#include "launch/launch.h"
#include "simulate/simulate.h"

namespace coalcheck::capture {

struct Placement {
  struct Slot {
    uint64_t offset_bytes = 0;
    uint64_t size_bytes = 0;
    bool written = true;  // Whether the kernel may write to it.
  };
  // How the buffers without a size got theirs. Only a `known` size rules out that the kernel goes further.
  enum class Sizes { known, from_sample, guessed };

  std::vector<Slot> slots;  // One for each buffer.
  uint64_t total_bytes = 0;
  Sizes sizes = Sizes::known;
};

// `outcome` is that of the CPU pass, or null if there was none. Throws BadInput if the buffers need more than
// `memory_bytes`.
Placement place_buffers(const launch::Launch& launch, const simulate::Outcome* outcome,
                        uint64_t memory_bytes);

// Throws as place_buffers would for the buffers that have a size.
void require_fit(const launch::Launch& launch, uint64_t memory_bytes);

}  // namespace coalcheck::capture
