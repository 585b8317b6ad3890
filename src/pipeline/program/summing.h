// What the report on a program needs, whether a GPU or the CPU ran it.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "inject/journal/options.h"
#include "types/result.h"

namespace coalcheck::pipeline {

inline constexpr const char* kGridsVarySentence =
    "The kernel ran with many grids, so this row also holds others of about the size shown.";

// Sets the totals of the variants of one kernel and shape, by taking its uncounted launches to be as the
// counted ones are.
void share_out(uint64_t launches, std::span<Coverage* const> variants);

// Names the unnamed results. Also makes each one's symbol the stable one, by which runs are matched.
void add_short_names(std::vector<Result>& results);
// Calls add_short_names, and puts the results with the most excess first.
void name_and_rank(std::vector<Result>& results);

// `unselected` launches are of kernels that --kernel doesn't match, and `unrepresented` ones of groups in
// which none was counted.
void add_selection_notes(uint64_t unselected, uint64_t unrepresented, const inject::Selection& selection,
                         std::vector<std::string>& notes);

}  // namespace coalcheck::pipeline
