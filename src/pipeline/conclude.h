// The one path from a launch's counts to its result: check, estimate, and try the remedies.
#pragma once

#include <optional>

#include "checks/source_facts.h"
#include "timing/recorder.h"
#include "types/result.h"

namespace coalcheck::pipeline {

// What is known of a launch besides its counts. All of it is optional, and pointers may be null.
struct Known {
  checks::SourceFacts source;
  const timing::GpuModel* gpu = nullptr;   // Without one there is no estimate, and no remedy is tried.
  const timing::Kernel* kernel = nullptr;  // Lets the CPU execute some blocks again, for a better estimate.
  timing::BlockNeeds needs;                // What a block takes of an SM. Used only without `kernel`.
  std::optional<KernelTime> time;          // As a GPU measured it.
  bool wants_advice = true;                // An autotuner wants only the time.
};

// The caller names the result. It has no sentences until report::say is called, which a program puts off
// until its launches have been weighed against each other.
Result conclude(const MeasuredLaunch& measured, Known known);

// The launch, with the registers and stack that ptxas reports for its kernel.
timing::Kernel kernel_for(const simulate::Program& program, const launch::Launch& launch, Arch arch);

}  // namespace coalcheck::pipeline
