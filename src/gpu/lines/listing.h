#pragma once

#include <string_view>

#include "types/machine_instruction.h"
#include "types/traffic.h"

namespace coalcheck::gpu {

// Empty unless ptxas made the cubin with -lineinfo. Throws CannotMeasure if it is damaged.
Listing list_kernel(std::string_view image, std::string_view kernel, Arch arch);

}  // namespace coalcheck::gpu
