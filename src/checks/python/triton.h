// Findings for Triton's kernels. The lanes show what is wrong, and the compiler's layout of each block shows
// which of the things that an author controls is to blame.
#pragma once

#include <span>

#include "checks/situation.h"
#include "types/python_kernel.h"
#include "types/result.h"

namespace coalcheck::checks {

// For SourceFacts::translate.
void translate_for_triton(const python::Kernel& kernel, const Situation& situation, Finding& finding,
                          std::span<Access> rows);

// Rewords the findings that src/trials added to a result, and drops the remedies that no author could apply.
void translate_hidden_costs_for_triton(const python::Kernel& kernel, Result& result);

}  // namespace coalcheck::checks
