// The GPU's part in comparing two kernels: the outputs of the whole launch, and the times.
#pragma once

#include "capture/runner.h"
#include "pipeline/compare/version.h"

namespace coalcheck::pipeline {

// Both versions have run on the CPU without a fault.
struct CpuRuns {
  const Both<Version>& versions;
  const compare::Observed& old_outputs;
  std::optional<Coverage> sample;  // Unset if all blocks were executed.
};

// Adds to the report's comparison. Returns whether it compared all outputs, which it doesn't try if the CPU
// has already found a difference.
bool compare_on_gpu(const CpuRuns& cpu, const gpu::Gpu& gpu, capture::Seconds timeout,
                    compare::Tolerance tolerance, Report& report);

}  // namespace coalcheck::pipeline
