#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace coalcheck {

std::string_view trim(std::string_view text);

// Keeps empty pieces, so the result has one more piece than `text` has separators.
std::vector<std::string_view> split(std::string_view text, char separator);

// `text` with `replacement` for each occurrence of `wanted`, which must not be empty.
std::string replace_all(std::string_view text, std::string_view wanted, std::string_view replacement);

// The number that is the whole of `text`, if it is one and fits.
template <class T, class... Base>
std::optional<T> parse_number(std::string_view text, Base... base) {
  T value{};
  const char* end = text.data() + text.size();
  const auto parsed = std::from_chars(text.data(), end, value, base...);
  return parsed.ec == std::errc{} && parsed.ptr == end ? std::optional(value) : std::nullopt;
}

// "Did you mean 'stride'?" if a known name is close to `name`, and otherwise a list of the known ones.
std::string suggest(std::string_view name, const std::vector<std::string>& known);

// The line of `text` that holds `offset`, and under it a caret. Both lines start with a newline.
std::string point_at(std::string_view text, size_t offset);

// `text` with control characters spelled out, so that a terminal shows them and doesn't obey them.
std::string printable(std::string_view text, bool keep_newlines = false);

// "512 B", "1.5 KiB", "64 GiB".
std::string format_bytes(uint64_t bytes);

}  // namespace coalcheck
