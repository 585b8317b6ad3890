// Chooses a source of counts, and takes a workload from compilation to judged results.
#pragma once

#include "capture/settings.h"
#include "launch/workload.h"
#include "types/result.h"

namespace coalcheck::pipeline {

// Fills a report's results, device and notes. After Ctrl-C it returns the finished points, as `interrupted`.
Report analyse(const launch::Workload& workload, capture::Settings settings);

}  // namespace coalcheck::pipeline
