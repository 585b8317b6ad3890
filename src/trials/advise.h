// Says whether a result's findings matter.
#pragma once

#include "checks/source_facts.h"
#include "trials/trials.h"
#include "types/result.h"

namespace coalcheck::trials {

// Estimates the launch's time, runs the launch checks, tries every remedy on the recorded requests, and ranks
// the findings by their gains. `result` comes from checks::judge.
void advise(Result& result, const Trials& trials, const checks::SourceFacts& source);

}  // namespace coalcheck::trials
