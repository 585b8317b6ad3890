// Fits the finding of a lane check to the language that the kernel was written in.
#pragma once

#include "checks/diagnosis.h"

namespace coalcheck::checks {

// `worst` is the finding's first row.
void adapt_lane_check(const python::Kernel& kernel, const Access& worst, Diagnosis& diagnosis);

}  // namespace coalcheck::checks
