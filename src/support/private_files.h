// Large files that hold a user's data.
#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <string_view>

namespace coalcheck {

// Bytes, and what keeps them in memory.
struct SharedBytes {
  std::string_view view;
  std::shared_ptr<const void> owner;
};

// A regular file, whose pages are read as they are used. Throws BadInput.
SharedBytes map_file(const std::filesystem::path& path);

// Replaces a file in one step with the parts, one after another. Only its owner may read it. Throws BadInput.
void write_private_file(const std::filesystem::path& path, std::span<const std::string_view> parts);

}  // namespace coalcheck
