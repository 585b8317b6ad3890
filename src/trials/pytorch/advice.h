// Makes a finding of each change to a PyTorch program that was timed and helped.
#pragma once

#include "trials/calls.h"
#include "trials/pytorch/measuring.h"
#include "trials/steps/timeline.h"

namespace coalcheck::trials {

double ns_of(std::span<Result* const> results);  // Over all their launches.

// For each of a Recorded's lines, the kernels of PyTorch's operators that it launched.
using KernelsByLine = std::vector<std::vector<Result*>>;
KernelsByLine kernels_by_line(std::span<const CalledKernel> kernels, std::span<const pytorch::Call> calls);

// For each result that now has a finding, what its remedy does to the kernels.
using Effects = std::map<const Result*, Factors>;

// torch.compile may pad a matrix for its products, by copying it in every step. Those copies can't be run
// again, but they would go if the matrix were padded already.
Effects advise_on_compilers_padding(std::span<const CalledKernel> kernels, const SourceFiles& files);

Effects add_advice(const Trials& trials, std::span<const pytorch::Call> calls, const KernelsByLine& kernels,
                   const SourceFiles& files);

}  // namespace coalcheck::trials
