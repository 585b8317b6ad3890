#pragma once

#include "launch/kernel/listed_kernel.h"
#include "launch/kernel/plan.h"

namespace coalcheck::capture {

// The points of the plans, one plan after another. The plans must outlive the workload.
launch::Workload kernel_workload(std::span<const launch::KernelPlan> plans);

// launch::list_kernels, with the CPU to try each line.
std::vector<launch::ListedKernel> list_kernels(const launch::UserFile& file, const launch::Target& target);

}  // namespace coalcheck::capture
