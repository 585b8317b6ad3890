#include "launch/compile/preprocessed.h"

#include <optional>

#include "support/lists.h"
#include "support/text.h"

namespace coalcheck::launch {
namespace {

// A backslash comes before a character that stands for itself, or before three octal digits.
std::string unescaped(std::string_view quoted) {
  std::string text;
  for (size_t at = 0; at < quoted.size(); ++at) {
    if (quoted[at] != '\\' || at + 1 == quoted.size()) {
      text += quoted[at];
    } else if (const auto code = parse_number<uint8_t>(quoted.substr(at + 1, 3), 8)) {
      text += static_cast<char>(*code);
      at += 3;
    } else {
      text += quoted[++at];
    }
  }
  return text;
}

// A line marker is `# LINE "FILE" FLAGS`, and its first flag is 1 where a file is entered.
std::optional<std::string> entered_file(std::string_view line) {
  if (!line.starts_with("# ")) return std::nullopt;
  const size_t open = line.find('"');
  const size_t close = line.rfind('"');
  if (open == close || !line.substr(close).starts_with("\" 1")) return std::nullopt;
  const std::string_view name = line.substr(open + 1, close - open - 1);
  return name.starts_with('<') ? std::nullopt : std::optional(unescaped(name));  // As in Clang's <built-in>.
}

}  // namespace

std::vector<std::string> included_files(std::string_view preprocessed) {
  std::vector<std::string> files;
  for (const std::string_view line : split(preprocessed, '\n')) {
    if (const auto file = entered_file(line)) add_if_new(files, *file);
  }
  return files;
}

}  // namespace coalcheck::launch
