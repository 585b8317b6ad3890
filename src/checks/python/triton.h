// Restates findings for Triton. The lanes show what is wrong, and the compiler's layout of each block shows
// which of the things that an author controls is to blame.
#pragma once

#include "checks/diagnosis.h"
#include "types/result.h"

namespace coalcheck::checks::triton {

// These two replace what was seen and proposed. `worst` is the finding's first row, or null if it has none.
void adapt_lane_check(const python::Kernel& kernel, const Access& worst, Diagnosis& diagnosis);
// This one and the next do nothing for the other languages.
void adapt_launch_check(const python::Kernel& kernel, const Access* worst, Dim3 threads,
                        Diagnosis& diagnosis);

// Triton prefetches the operands of tl.dot only if it can move at least 4 B at a time. Trials don't
// model that, and would call a narrower load harmless, so these get a note.
std::map<uint32_t, Diagnosis> narrow_operands(const python::Kernel& kernel, const Result& result);

}  // namespace coalcheck::checks::triton
