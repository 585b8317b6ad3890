// Chooses a source of counts, and takes a workload from compilation to judged results.
#pragma once

#include "capture/settings.h"
#include "launch/workload.h"
#include "timing/gpu_model.h"
#include "types/result.h"

namespace coalcheck::pipeline {

// Fills a report's results, device and notes. After Ctrl-C it returns the finished points, as `interrupted`.
Report analyse(const launch::Workload& workload, capture::Settings settings);

// The GPU that `settings` name for estimates, if any. Its architecture becomes theirs unless they have one.
// Throws BadInput.
std::optional<timing::GpuModel> load_chosen_gpu(capture::Settings& settings);

}  // namespace coalcheck::pipeline
