// Compares the time of a launch with that of its counterpart, allowing for the size of the problem.
#pragma once

#include <optional>

#include "report/diff/diff.h"
#include "report/diff/launches.h"

namespace coalcheck::report {

// The factor by which two times that a program measured may differ by chance.
double measured_noise(double before_ns, double after_ns);

// Equal for two results whose estimates can be compared: those of one version of coalcheck, for one
// description of a GPU. Empty without an estimate.
std::string model_of(const Report& report, const Result& result);

// Times are those that were measured, if two programs timed the kernel on the same kind of GPU. Otherwise
// they are estimates, and there is nothing unless those are of one model. `same_accesses` tells whether every
// access costs what it did.
std::optional<TimeChange> compare_times(const Report& earlier, const Report& later,
                                        const Counterparts& launch, bool same_accesses,
                                        double tolerance_percent);

}  // namespace coalcheck::report
