// Compares the accesses of one launch with those of its counterpart.
#pragma once

#include "report/diff/diff.h"
#include "report/diff/launches.h"

namespace coalcheck::report {

// One change for each access that either side has, whether it was judged or not.
std::vector<Change> compare_accesses(const Report& before, const Report& after, const Counterparts& launch,
                                     double tolerance_percent);

}  // namespace coalcheck::report
