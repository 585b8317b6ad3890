// Finds a program's step, has the changes to a PyTorch program timed, and works out what each finding saves.
#pragma once

#include <span>

#include "inject/journal/reader.h"
#include "source/source_files.h"
#include "types/result.h"

namespace coalcheck::pipeline {

inline constexpr uint64_t kDefaultMeasuringSeconds = 15;

// `groups` has the group of each of the report's results. They must have estimates, and must not be worded
// yet.
void account_for_steps(const inject::Journal& journal, std::span<const inject::Journal::Group* const> groups,
                       const SourceFiles& files, uint64_t measuring_seconds, Report& report);

}  // namespace coalcheck::pipeline
