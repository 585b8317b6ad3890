// Compares the time of a launch with that of its counterpart, allowing for the size of the problem.
#pragma once

#include <optional>

#include "report/diff/diff.h"
#include "report/diff/launches.h"

namespace coalcheck::report {

// The factor by which two times that a program measured may differ by chance.
double measured_noise(double before_ns, double after_ns);

// Times are estimates, unless both sides are of programs that timed the kernel. Nothing unless both sides
// have estimates, for the same GPU. `same_accesses` tells whether every access costs what it did.
std::optional<TimeChange> compare_times(const Counterparts& launch, bool same_accesses,
                                        double tolerance_percent);

}  // namespace coalcheck::report
