// What mending a flaw in a library kernel's operands would save. The library then takes another kernel, or
// none, so this can't be tried on the addresses that were seen.
#pragma once

#include "checks/pytorch/flaw.h"
#include "timing/gpu_model.h"
#include "types/result.h"

namespace coalcheck::trials {

// The share of the result's working_ns, from 0 to 1.
double saved_share(const pytorch::Flaw& flaw, const Result& result, const timing::GpuModel& gpu);

}  // namespace coalcheck::trials
