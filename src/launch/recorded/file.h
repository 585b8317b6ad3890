// A recording is a compressed snapshot, in a file that every later release can read. docs/recordings.md has
// the format.
#pragma once

#include "snapshot/snapshot.h"

namespace coalcheck::launch {

inline constexpr std::string_view kRecordingExtension = ".launch";

// Whether this stands for a recording's path where a launch line is expected.
inline bool names_recording(std::string_view line) {
  return line.ends_with(kRecordingExtension) && line.find("<<<") == std::string_view::npos;
}

// All three throw BadInput.
void save_recording(const snapshot::Snapshot& snapshot, const std::filesystem::path& path);
snapshot::Snapshot load_recording(const std::string& path);
snapshot::Snapshot parse_recording(std::string_view bytes, const std::string& name);

}  // namespace coalcheck::launch
