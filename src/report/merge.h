#pragma once

#include <span>
#include <vector>

#include "types/result.h"

namespace coalcheck::report {

// Adds the counts of a program's result that has the same kernel, shape and accesses, with the same verdicts.
// The findings and the estimate stay, as they are for one launch.
void add_launches(Result& sum, const Result& like);
// The indices of the results that one row can stand for: they also have about the same counts and estimate.
// The one with the largest slowdown leads each list, so the rows are the same in whatever order results come.
std::vector<std::vector<size_t>> group_like_launches(std::span<const Result> results);

// One report from several, as from the ranks of a job. A program's like launches are summed; other results
// are set side by side. Throws BadInput if the reports are of different kinds.
Report merge(std::vector<Report> reports);

}  // namespace coalcheck::report
