#include "support/text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <numeric>

namespace coalcheck {
namespace {

size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const unsigned char from : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 0; j < b.size(); ++j) {
      const bool differs = std::tolower(from) != std::tolower(static_cast<unsigned char>(b[j]));
      const size_t replaced = diagonal + (differs ? 1 : 0);
      diagonal = row[j + 1];
      row[j + 1] = std::min({replaced, row[j] + 1, row[j + 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::string_view trim(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  return text.substr(0, text.find_last_not_of(kSpace) + 1);
}

std::string replace_all(std::string_view text, std::string_view wanted, std::string_view replacement) {
  std::string replaced;
  for (size_t at = text.find(wanted); at != std::string_view::npos; at = text.find(wanted)) {
    replaced.append(text.substr(0, at)).append(replacement);
    text.remove_prefix(at + wanted.size());
  }
  return replaced.append(text);
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  for (size_t end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
    pieces.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  pieces.push_back(text);
  return pieces;
}

std::string suggest(std::string_view name, const std::vector<std::string>& known) {
  if (known.empty()) return "There is none to choose from.";
  const auto distance = [&](const std::string& other) { return edit_distance(name, other); };
  const std::string& nearest = *std::ranges::min_element(known, {}, distance);
  if (distance(nearest) <= std::max<size_t>(2, name.size() / 3) && distance(nearest) < nearest.size()) {
    return fmt::format("Did you mean '{}'?", nearest);
  }
  const size_t listed = std::min<size_t>(known.size(), 16);
  return fmt::format("Choose from {}{}.", fmt::join(known.begin(), known.begin() + listed, ", "),
                     listed < known.size() ? " and others" : "");
}

std::string point_at(std::string_view text, size_t offset) {
  constexpr size_t kContext = 80;
  offset = std::min(offset, text.size());
  const size_t line_start = offset == 0 ? 0 : text.rfind('\n', offset - 1) + 1;
  const size_t start = std::max(line_start, offset - std::min(offset, kContext));
  std::string line(text.substr(start, std::min(text.find('\n', offset), offset + kContext) - start));
  std::ranges::replace(line, '\t', ' ');
  return fmt::format("\n  {}\n  {:>{}}", line, '^', offset - start + 1);
}

std::string printable(std::string_view text, bool keep_newlines) {
  std::string shown;
  for (size_t i = 0; i < text.size(); ++i) {
    const auto byte = static_cast<unsigned char>(text[i]);
    const auto next = static_cast<unsigned char>(i + 1 < text.size() ? text[i + 1] : 0);
    if (byte == '\t') {
      shown += ' ';
    } else if (byte == 0xc2 && next >= 0x80 && next < 0xa0) {  // The C1 controls, in UTF-8.
      shown += fmt::format("\\x{:02x}", next);
      ++i;
    } else if ((byte < ' ' && !(keep_newlines && byte == '\n')) || byte == 0x7f) {
      shown += fmt::format("\\x{:02x}", byte);
    } else {
      shown += text[i];
    }
  }
  return shown;
}

std::string format_bytes(uint64_t bytes) {
  constexpr std::array kUnits = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  auto value = static_cast<double>(bytes);
  size_t unit = 0;
  for (uint64_t rest = bytes; rest >= 1024; rest /= 1024, ++unit) value /= 1024;
  return fmt::format("{:.{}g} {}", value, value < 999.5 ? 3 : 4, kUnits.at(unit));
}

}  // namespace coalcheck
