// Evidence and remedies in the terms of PyTorch.
#pragma once

#include <string>
#include <string_view>

#include "checks/pytorch/flaw.h"
#include "types/finding.h"

namespace coalcheck::report {

inline constexpr std::string_view kTritonOnGpu =
    "On a GPU, a Triton kernel gets only remedies for its data. For changes to its code, launch it within "
    "coalcheck.profile(via=\"cpu\").";

std::string describe(const pytorch::Flaw& flaw);

// Without its gain.
Remedy remedy_for(const pytorch::Flaw& flaw, const pytorch::Call& call);

// A sentence to append about a call's kernels, of which `backward` are in the backward pass. May be empty.
std::string describe_kernels(size_t kernels, size_t backward);

}  // namespace coalcheck::report
