#include "cli/replacing.h"

#include <algorithm>
#include <array>
#include <filesystem>

#include "support/error.h"
#include "support/files.h"
#include "support/text.h"

namespace coalcheck::cli {
namespace {

struct KnownFile {
  std::string_view description;
  std::string_view flag;        // That writes it. Empty for an input.
  std::string_view extensions;  // That it is usually given.
  std::string_view start;
  std::array<std::string_view, 2> marks;  // Both are near the start.
};

// The first that fits is the one. Inputs come last, as a report may quote them.
constexpr std::array<KnownFile, 10> kKnownFiles = {{
    {"a JSON report", "--json", ".json", "{", {"\"schema_version\"", "\"tool_version\""}},
    {"a SARIF report", "--sarif", ".sarif .json", "{", {"sarif", "\"runs\""}},
    {"an HTML report", "--html", ".html .htm", "<", {"<title>coalcheck", ""}},
    {"a CSV report", "--csv", ".csv", "name,", {",grid,block,arch,", ""}},
    {"a list of checks", "", "", "{", {"\"checks\"", "\"launch\""}},
    {"a pattern", "", "", "{", {"\"source\"", "\"launch\""}},
    {"a GPU's description", "", "", "{", {"\"warps_per_sm\"", ""}},
    {"a compilation database", "", "", "[", {"\"directory\"", "\"file\""}},
    {"a recorded launch", "", "", "coalcheck launch", {}},
    {"a NumPy array", "", "", "\x93NUMPY", {}},
}};

const KnownFile* recognise(std::string_view text) {
  if (text.starts_with("\xef\xbb\xbf")) text.remove_prefix(3);
  const auto holds = [&](std::string_view mark) { return text.find(mark) != std::string_view::npos; };
  for (const KnownFile& file : kKnownFiles) {
    if (trim(text).starts_with(file.start) && std::ranges::all_of(file.marks, holds)) return &file;
  }
  return nullptr;
}

}  // namespace

void require_replaceable(std::string_view flag, const std::string& path) {
  // These name a file that the shell has opened, as in `--json /dev/stderr 2>>log`.
  if (path.starts_with("/dev/std") || path.starts_with("/dev/fd/")) return;
  const std::string start = read_start(path, 64 << 10);
  const KnownFile* known = recognise(start);
  if (trim(start).empty() || (known != nullptr && known->flag == flag)) return;
  // Writing follows links, so it is the name at their end that counts.
  const std::string extension = extension_of(std::filesystem::weakly_canonical(path));
  const auto* own = std::ranges::find(kKnownFiles, flag, &KnownFile::flag);
  if (known == nullptr && own != kKnownFiles.end() &&
      std::ranges::count(split(own->extensions, ' '), extension) != 0) {
    return;
  }
  throw BadInput("{} would overwrite '{}', which is {}. Name another file, or remove this one first", flag,
                 path, known != nullptr ? known->description : "not one of coalcheck's reports");
}

}  // namespace coalcheck::cli
