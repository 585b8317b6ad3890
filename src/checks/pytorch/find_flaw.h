// Explains one of PyTorch's kernels by its operands. The counts say whether something is wrong, and the
// shapes and strides say what.
#pragma once

#include "checks/pytorch/flaw.h"
#include "types/result.h"

namespace coalcheck::checks {

// `result` has the findings that a kernel's own author would get. Nothing if no tensor is to blame.
std::optional<pytorch::Flaw> find_flaw(const Result& result, const pytorch::Operator& launching);

}  // namespace coalcheck::checks
