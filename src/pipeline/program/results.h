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
// gains. The report then also gets what steps.h adds.
// With `code`, those that take the most time get their estimates as in executed.h.
void add_results(const inject::Journal& journal, Via via, capture::SourceLines& lines,
                 const std::optional<timing::GpuModel>& gpu, capture::ProgramCode* code,
                 uint64_t measuring_seconds, Report& report);

}  // namespace coalcheck::pipeline
