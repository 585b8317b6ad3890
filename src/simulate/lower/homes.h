// Register allocation for the interpreter. A register's "home" is the storage for its 32 lanes.
//
// PTX gives nearly every value a register of its own, so a warp would have hundreds. That many don't fit the
// processor's cache, and zeroing them takes longer than a short kernel runs. But most are live only within
// one basic block, called a stretch here. Those share a few homes, and are never zeroed. Nor are
// the others, if they are sure to be written before they are read.
#pragma once

#include <span>

#include "simulate/program.h"

namespace coalcheck::simulate {

// For each op, whether it starts a stretch: it is an entry or a branch target, or follows a control op.
std::vector<bool> find_stretch_starts(const Program& program);

// `lasting` are the registers from Program::first_lasting on. The ops and their elisions must be final.
Homes assign_homes(const Program& program, std::span<const Value> lasting,
                   const std::vector<bool>& surely_written);

}  // namespace coalcheck::simulate
