#pragma once

#include <optional>
#include <vector>

#include "capture/program/source_lines.h"
#include "inject/journal/reader.h"
#include "timing/gpu_model.h"
#include "types/result.h"

namespace coalcheck::capture {
class ProgramCode;
}

namespace coalcheck::pipeline {

// A judged result for each kind of launch that was counted, the most excess first. A group's launches are
// shared out among its kinds as its counted ones were. With a `gpu`, each has an estimate, and its findings
// gains. Those that PyTorch launched are blamed on its calls, and `notes` may get a sentence on that.
// With `code`, those that take the most time get their estimates as in executed.h.
std::vector<Result> results_of(const inject::Journal& journal, Via via, capture::SourceLines& lines,
                               const std::optional<timing::GpuModel>& gpu, std::vector<std::string>& notes,
                               capture::ProgramCode* code = nullptr);

}  // namespace coalcheck::pipeline
