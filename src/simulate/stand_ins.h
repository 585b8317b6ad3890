// Stand-in buffers, for pointers that a kernel loads from memory. Data files can't hold device addresses, so
// such pointers are null. An access through one is redirected to a fresh buffer whose data counts as missing.
// The pointer itself stays null, so a walk over a linked list ends. An array's pointers share one stand-in.
#pragma once

#include "simulate/machine/global_memory.h"

namespace coalcheck::simulate {

// Fills GlobalMemory::stand_ins, after GlobalMemory::start_launch. A stand-in is named after its pointer:
// 'sim->v' if the source has the field, else '*(sim+8)' for byte 8 of 'sim', or 'rows[*]' if that varies.
void add_stand_ins(const Program& program, GlobalMemory& memory);

}  // namespace coalcheck::simulate
