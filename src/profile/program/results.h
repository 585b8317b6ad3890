#pragma once

#include <optional>
#include <vector>

#include "inject/journal/reader.h"
#include "profile/program/source_lines.h"
#include "timing/gpu_model.h"
#include "types/result.h"

namespace coalcheck::profile {

// A judged result for each kind of launch that was counted, the most excess first. A group's launches are
// shared out among its kinds as its counted ones were. With a `gpu`, each has an estimate, and its findings
// gains. Those that PyTorch launched are blamed on its calls, and `notes` may get a sentence on that.
std::vector<Result> results_of(const inject::Journal& journal, Via via, SourceLines& lines,
                               const std::optional<timing::GpuModel>& gpu, std::vector<std::string>& notes);

}  // namespace coalcheck::profile
