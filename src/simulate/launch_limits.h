#pragma once

#include "launch/launch.h"
#include "simulate/program.h"

namespace coalcheck::simulate {

// What kernels can have from malloc, unless the program sets a limit.
inline constexpr uint64_t kUsualHeapBytes = 8 << 20;

// Throws BadInput for a launch that a GPU of `arch` would refuse, and CannotMeasure for one that is too much
// for a CPU.
void check_launch(const Program& program, const launch::Launch& launch, Arch arch);

// The most shared memory that one block can have, once it has opted in.
uint64_t max_shared_bytes(Arch arch);

// How many blocks the simulator can keep in progress at once, in a launch whose blocks wait for each other.
uint64_t max_resident_blocks(const Program& program, const launch::Launch& launch);

}  // namespace coalcheck::simulate
