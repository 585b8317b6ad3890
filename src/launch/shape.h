#pragma once

#include "types/request.h"

namespace coalcheck::launch {

// Throws BadInput for a grid or a block that is empty, or larger than CUDA allows.
void check_shape(Dim3 grid, Dim3 block);

}  // namespace coalcheck::launch
