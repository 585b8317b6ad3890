#pragma once

#include <filesystem>
#include <optional>

#include "inject/journal/options.h"
#include "inject/journal/reader.h"
#include "timing/gpu_model.h"
#include "types/result.h"

namespace coalcheck::capture {
class ProgramCode;
}

namespace coalcheck::pipeline {

// The report on what a program's processes left in a folder: results, device, coverage, and notes on all that
// was left out or lost. It doesn't know how the program ended, and has no source text yet. Estimates are
// for `gpu`, or without one for the GPU that the program used. The last two are for add_results.
Report collect(const std::filesystem::path& folder, Via via, const inject::Selection& selection,
               std::optional<timing::GpuModel> gpu, uint64_t measuring_seconds,
               capture::ProgramCode* code = nullptr);

// Those that a program's processes left in `folder`.
std::vector<inject::Journal> read_journals(const std::filesystem::path& folder);

}  // namespace coalcheck::pipeline
