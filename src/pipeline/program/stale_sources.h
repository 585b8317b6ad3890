// A program's lines are those of its sources as they were compiled. A file that has changed since may have
// other code and other accept comments on them.
#pragma once

#include <filesystem>

#include "types/result.h"

namespace coalcheck::pipeline {

// As attach_sources, for a program whose processes have left their records in `folder`. A source file that is
// newer than a binary made from it gets a warning. It isn't quoted, and its comments accept nothing.
void attach_current_sources(Report& report, const std::filesystem::path& folder);

}  // namespace coalcheck::pipeline
