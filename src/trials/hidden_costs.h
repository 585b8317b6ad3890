// Looks for what costs time although no sector is wasted.
#pragma once

#include "trials/trials.h"
#include "types/result.h"

namespace coalcheck::trials {

// Findings whose remedies are yet to be tried. They point at the rows of `result`.
std::vector<Proposal> find_hidden_costs(const Trials& trials, const Result& result);

}  // namespace coalcheck::trials
