// Says whether a result's findings matter. It estimates the launch's time, adds findings for the costs that
// sectors don't show, tries every remedy on the recorded addresses, and ranks by what came of it.
#pragma once

#include "source/source_files.h"
#include "trials/trials.h"
#include "types/result.h"

namespace coalcheck::trials {

void advise(Result& result, const Trials& trials, const SourceFiles& files, bool by_triton);

}  // namespace coalcheck::trials
