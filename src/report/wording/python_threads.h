// Findings for Numba's and Warp's kernels. Their authors write for threads, as in CUDA, so the diagnosis is
// the same. But the code differs, and neither language can ask for a wider access.
#pragma once

#include <span>

#include "checks/situation.h"
#include "types/python_kernel.h"
#include "types/result.h"

namespace coalcheck::report {

// For SourceFacts::translate.
void translate_for_threads(python::Language language, Situation situation, Finding& finding,
                           std::span<Access> rows);

// The same for a finding that src/trials added. Others are left as they are.
void reword_hidden_cost_for_threads(python::Language language, Finding& finding);

}  // namespace coalcheck::report
