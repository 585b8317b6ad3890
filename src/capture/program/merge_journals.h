#pragma once

#include <vector>

#include "inject/journal/reader.h"

namespace coalcheck::capture {

// One journal for all the processes of a job. Groups of one kernel, shape, NVTX range and caller become one,
// and so do their like launches, which keep the buffers and samples of the first.
inject::Journal merge_journals(const std::vector<inject::Journal>& journals);

}  // namespace coalcheck::capture
