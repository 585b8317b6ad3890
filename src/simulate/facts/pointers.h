// Static points-to analysis: which memory each of a kernel's addresses may point into.
#pragma once

#include "simulate/program.h"

namespace coalcheck::simulate {

// Sets Program::global_uses and MicroOp::loads_pointer. The ops' Tracking must be set already.
void trace_pointers(Program& program);

// The op that loads the pointer, if the address can have no other origin.
std::optional<uint32_t> sole_load(const GlobalUse& use);

}  // namespace coalcheck::simulate
