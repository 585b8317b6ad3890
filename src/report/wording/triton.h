// The sentences and code of findings about Triton's kernels.
#pragma once

#include <string>

#include "checks/python/triton_facts.h"
#include "types/result.h"

namespace coalcheck::report {

// Empty where the lanes say it all.
std::string describe(const triton::Situation& situation);

// The remedy with its kind, words, code and edits. It has not been tried yet.
Remedy to_remedy(const triton::Proposal& proposal, const triton::Situation& situation);

std::string no_remedy(const triton::Situation& situation);

// For a finding whose remedy was tried and gains nothing. `worst` still has that as its advice.
std::string cure_all_the_same(const Finding& finding, const Access& worst);

// A note on a load that isn't vectorised, in a kernel whose time can't be estimated for its tensor cores.
std::string describe_narrow_operand(const Access& row, const triton::Situation& situation);

// For a finding of `result` about its launch shape, its atomics or its registers. Others are left as they
// are.
void reword_hidden_cost_for_triton(const Result& result, Finding& finding);

}  // namespace coalcheck::report
