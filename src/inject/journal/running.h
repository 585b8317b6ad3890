// Tells which of a program's processes ended normally. A killed process can't report anything, so each
// creates a marker file in the run's folder as it starts, and removes it once all its counts are saved.
#pragma once

#include <cstdint>
#include <filesystem>

namespace coalcheck::inject {

// For the calling process. Both may be called again, and neither fails.
void mark_running(const std::filesystem::path& folder);
void mark_finished(const std::filesystem::path& folder);

uint64_t count_unfinished(const std::filesystem::path& folder);

}  // namespace coalcheck::inject
