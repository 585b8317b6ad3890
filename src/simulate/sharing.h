// Whether one block of a launch may depend on what another writes. This is decided before the first block
// runs, because a launch that has already changed memory can't be restarted with another schedule.
#pragma once

#include <optional>
#include <set>

#include "simulate/machine/global_memory.h"

namespace coalcheck::simulate {

enum class Sharing {
  none,      // No written value can reach an address or a branch, so blocks can run in parallel.
  may_read,  // A written value can. Blocks run one at a time, in any order, as they might on a GPU.
  may_wait,  // A loop may poll a written value. Blocks start in index order, as a decoupled look-back
  // expects, and a block that waits is suspended while later ones run.
};

// Both need GlobalMemory::start_launch to have been called.
Sharing find_sharing(const Program& program, GlobalMemory& memory);

// Whether blocks that are run again on the launch's results would do just what they did: the same ops in the
// same lanes, and the same requests.
bool replays_on_results(const Program& program, Sharing sharing);

// The regions that an op's address may point into. Unset if that may be any.
std::optional<std::set<uint32_t>> regions_of(const GlobalUse& use, const Program& program,
                                             GlobalMemory& memory);

}  // namespace coalcheck::simulate
