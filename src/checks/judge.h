// The first step of checking: from what a launch was seen to do, to its rows and their findings.
#pragma once

#include "checks/source_facts.h"
#include "types/result.h"

namespace coalcheck::checks {

// Gives each access its verdict and cause, from its counts, its sample requests and the launch shape alone,
// so it works alike for every source of counts. Similar accesses of one line become one row, and the worst
// row comes first. The rows that one change would mend become a finding. Its remedies are yet to be tried,
// and the result has no sentences.
Result judge(const MeasuredLaunch& launch, const SourceFacts& source = {});

}  // namespace coalcheck::checks
