// Finds what keeps two reports from being compared as wholes, whatever their launches show.
#pragma once

#include "report/diff/diff.h"

namespace coalcheck::report {

// `missing` is the number of kernels, or of launches that were named, that only `before` has.
std::vector<Gap> find_gaps(const Report& before, const Report& after, size_t missing);

}  // namespace coalcheck::report
