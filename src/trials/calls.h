// Turns the results of a Python program into results about its calls.
//
// Nobody can edit a library's kernel, so the findings about its instructions are dropped. For PyTorch's
// operators, pytorch/advice.h then adds the changes that were timed and helped.
#pragma once

#include <span>

#include "checks/pytorch/change.h"
#include "source/source_files.h"
#include "types/pytorch_call.h"
#include "types/result.h"

namespace coalcheck::trials {

struct CalledKernel {
  Result* result;  // Judged and estimated as any kernel is.
  const pytorch::Caller* caller;
  bool from_library = false;  // Known to have been loaded by one.
};

void blame_calls(std::span<const CalledKernel> kernels, const SourceFiles& files);

// The frames as a report shows them.
std::vector<SourceLine> stack_of(const pytorch::Call& call);

// Gives the result its one finding. `remedy` has the gain, and `stack` is that of the line to blame.
void set_finding(Result& result, const pytorch::Change& change, Remedy remedy, std::vector<SourceLine> stack,
                 const SourceFiles& files);

}  // namespace coalcheck::trials
