#pragma once

#include "runtime/modules.h"

namespace coalcheck::runtime {

// For `run --record`: leaves a snapshot of a launch that is about to execute, unless there are enough like
// it. A failure is printed, and doesn't reach the program.
void take_snapshot(Module& module, const launch::Launch& launch);

}  // namespace coalcheck::runtime
