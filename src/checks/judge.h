// The way into the diagnosis: from what a launch was seen to do, to what is concluded.
#pragma once

#include "checks/source_facts.h"
#include "types/result.h"

namespace coalcheck::checks {

// Gives each access its verdict and cause, from its counts, its sample requests and the launch shape alone,
// so it works alike for every source of counts. Like accesses of one line become one row, and the worst row
// comes first. The rows that one change would mend become a finding, whose remedies are still to be tried.
// The caller names the result.
Result judge(const MeasuredLaunch& launch, const SourceFacts& source = {});

}  // namespace coalcheck::checks
