// Findings that gain only together, such as the atomics of one loop on several buffers, are one finding.
#pragma once

#include "checks/candidates.h"
#include "trials/trials.h"

namespace coalcheck::trials {

// Joins candidates that have one cause and one first remedy, if it gains far more on all than on any one.
void join_dependent(std::vector<checks::Candidate>& candidates, const Trials& trials);

}  // namespace coalcheck::trials
