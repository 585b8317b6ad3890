// Makes the recording of a launch.
#pragma once

#include "launch/compile/ptxas.h"
#include "launch/launch.h"
#include "simulate/simulate.h"
#include "timing/gpu_model.h"
#include "timing/recording.h"

namespace coalcheck::timing {

// A launch that the CPU can execute.
struct Kernel {
  const simulate::Program& program;
  const launch::Launch& launch;
  launch::KernelResources resources{};  // From ptxas. Zero registers mean that it couldn't tell.
  simulate::Device* device = nullptr;   // In a whole program: the device, for Options::rewound.
};

// As simulate::run_blocks, for the kernel's launch or a variation of it. In a whole program, the blocks see
// memory as the launch found it, and nothing that they do reaches the program.
uint64_t replay(const Kernel& kernel, const launch::Launch& launch, std::span<const Dim3> blocks,
                simulate::Observer& observer, simulate::Options options);

// Executes a few blocks, within a fixed budget of work whatever the size of the launch. The totals are those
// of these blocks, scaled to the grid. Throws as simulate::run does.
Recording record(const Kernel& kernel, const GpuModel& gpu);

// Replaces the recording's totals with a launch's measured counts. Accesses that `recording` lacks are added
// from their samples. So an empty recording becomes one of a launch that was counted on a GPU.
void apply_counts(Recording& recording, const MeasuredLaunch& measured);

}  // namespace coalcheck::timing
