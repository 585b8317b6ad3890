// Detects the format of a --data file, so that a header or text isn't silently misread as raw indices.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace coalcheck::launch {

// What a file is, such as "a safetensors file", if its first bytes or its name show a format that isn't read.
std::optional<std::string> foreign_format(const std::string& path, std::string_view content);

// Whether the name is that of a text file: .txt, .csv, .tsv or .json.
bool is_named_as_text(const std::string& path);

// Whether `content` starts with only the characters of UTF-8 text.
bool looks_like_text(std::string_view content);

}  // namespace coalcheck::launch
