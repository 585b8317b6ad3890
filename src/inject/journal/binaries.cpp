#include "inject/journal/binaries.h"

#include <fmt/format.h>

#include "support/files.h"
#include "support/text.h"

namespace coalcheck::inject {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kPrefix = "binary-";
constexpr uint64_t kMaxBytes = 64 << 20;

}  // namespace

// A file holds the fields in their order, with a zero byte between each two.
void save_binary_code(const BinaryCode& code, const fs::path& folder) {
  std::error_code removed;
  std::string text = fs::canonical(code.binary.empty() ? "/proc/self/exe" : code.binary, removed);
  if (removed) return;
  text += '\0' + code.cubin;
  for (const std::string& source : code.sources) text += '\0' + source;
  const fs::path file = folder / fmt::format("{}{:016x}", kPrefix, std::hash<std::string>{}(text));
  if (!fs::exists(file)) write_file(file, text);
}

std::vector<BinaryCode> read_binary_code(const fs::path& folder) {
  std::vector<BinaryCode> all;
  for (const fs::path& file : files_starting(folder, kPrefix)) {
    const std::string text = read_file(file, kMaxBytes);
    const std::vector<std::string_view> fields = split(text, '\0');
    if (fields.size() < 2) continue;
    all.push_back({std::string(fields[0]), std::string(fields[1]), {fields.begin() + 2, fields.end()}});
  }
  return all;
}

}  // namespace coalcheck::inject
