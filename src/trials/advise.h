// Says whether a result's findings matter. It estimates the launch's time, adds findings for the costs that
// sectors don't show, tries every remedy on the recorded addresses, and ranks by what came of it.
#pragma once

#include "source/source_files.h"
#include "timing/recorder.h"
#include "types/result.h"

namespace coalcheck::trials {

// `result` is the judgement of `measured`. Without `kernel`, all that is known is what a GPU counted, and
// `needs` tells what a block takes of an SM.
void advise(Result& result, const MeasuredLaunch& measured, const timing::Kernel& kernel,
            const timing::GpuModel& gpu, const SourceFiles& files);
void advise(Result& result, const MeasuredLaunch& measured, const timing::BlockNeeds& needs,
            const timing::GpuModel& gpu, const SourceFiles& files);

}  // namespace coalcheck::trials
