// Reads Triton's GPU dialect, the last form of a kernel that still has its blocks.
#pragma once

#include <string_view>
#include <vector>

#include "types/python_kernel.h"

namespace coalcheck::python {

// The accesses to global memory. Only advice depends on them, so what can't be understood is passed over.
std::vector<BlockAccess> read_block_accesses(std::string_view ttgir);

}  // namespace coalcheck::python
