// A trace has exact counts, but knows nothing of reuse, arithmetic, or constant and local memory. Where the
// program left a snapshot of the launch and has PTX, the CPU supplies those by executing some of its blocks.
#pragma once

#include "capture/program/program_code.h"
#include "pipeline/conclude.h"

namespace coalcheck::pipeline {

// As conclude, with the counts of `measured` and the rest from the CPU. `known` needs `gpu` and
// `source.files`. Unset if that can't be done, or if the CPU's traffic is unlike what the GPU counted.
std::optional<Result> conclude_by_executing(const MeasuredLaunch& measured, Known known,
                                            capture::ProgramCode& code);

}  // namespace coalcheck::pipeline
