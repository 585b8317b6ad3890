// Compares two runs of PyTorch call by call. A call that is mended takes other kernels, so neither those nor
// their accesses have counterparts.
#pragma once

#include "report/diff/diff.h"

namespace coalcheck::report {

// For the results that are libraries' kernels. A call that only one report has is left out, unless it is new
// and loses time.
std::vector<TimeChange> compare_calls(const Report& before, const Report& after, double tolerance_percent);

}  // namespace coalcheck::report
