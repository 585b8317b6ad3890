// Turns the results of a PyTorch program into findings about its calls.
//
// Nobody can edit a library's kernel, so the findings about its instructions are dropped. In their place,
// each call gets at most one finding for all of its kernels, forward and backward, on the kernel that loses
// most.
#pragma once

#include <span>

#include "source/source_files.h"
#include "timing/gpu_model.h"
#include "types/pytorch_call.h"
#include "types/result.h"

namespace coalcheck::trials {

struct CalledKernel {
  Result* result;  // Judged and estimated as any kernel is.
  const pytorch::Caller* caller;
  bool from_library = false;  // Known to have been loaded by one.
};

// Returns how many of the libraries' kernels lose time in ways that no change to their operands would mend.
size_t blame_calls(std::span<const CalledKernel> kernels, const timing::GpuModel& gpu,
                   const SourceFiles& files);

}  // namespace coalcheck::trials
