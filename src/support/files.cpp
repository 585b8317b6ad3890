#include "support/files.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <random>

#include "support/encoding.h"
#include "support/error.h"
#include "support/process.h"
#include "support/text.h"

namespace coalcheck {
namespace fs = std::filesystem;
namespace {

[[noreturn]] void fail(std::string_view action, const fs::path& path, int code = errno) {
  throw BadInput("cannot {} '{}': {}", action, path.string(), std::strerror(code));
}

// Pipes and devices, such as /dev/stdout, have to be written where they are.
bool is_stream(const fs::path& path) {
  std::error_code ignored;
  return fs::is_other(path, ignored);
}

bool write_in_place(const fs::path& path, std::string_view content) {
  std::ofstream file(path, std::ios::binary);
  file << content;
  file.close();
  return file.good();
}

// Random, as processes in other containers or on other machines may share the folder and our process id.
std::string draft_name() {
  std::random_device random;
  return fmt::format(".coalcheck-{:08x}{:08x}", random(), random());
}

fs::path temporary_root() {
  for (const char* variable : {"TMPDIR", "TMP", "TEMP"}) {
    if (std::string value = environment_variable(variable); !value.empty()) return value;
  }
  return "/tmp";
}

}  // namespace

std::string read_file(const fs::path& path, uint64_t limit_bytes) {
  const auto require_fits = [&](uint64_t size) {
    if (size <= limit_bytes) return;
    throw BadInput("'{}' is larger than the limit of {}", path.string(), format_bytes(limit_bytes));
  };
  std::ifstream file(path, std::ios::binary);
  if (!file) fail("read", path);
  std::string content;
  if (fs::is_regular_file(path)) {
    require_fits(fs::file_size(path));
    content.reserve(fs::file_size(path));
  }
  std::array<char, 1 << 16> chunk{};
  while (file.read(chunk.data(), chunk.size()).gcount() > 0) {
    content.append(chunk.data(), file.gcount());
    require_fits(content.size());
  }
  if (file.bad()) fail("read", path);
  return content;
}

std::string read_text(const fs::path& path, uint64_t limit_bytes) {
  return as_text(read_file(path, limit_bytes), path);
}

std::string read_start(const fs::path& path, size_t count) {
  std::error_code ignored;
  if (!fs::is_regular_file(path, ignored)) return "";
  std::string start(count, '\0');
  std::ifstream file(path, std::ios::binary);
  start.resize(file.read(start.data(), static_cast<std::streamsize>(count)).gcount());
  return start;
}

std::vector<fs::path> files_starting(const fs::path& folder, std::string_view prefix) {
  std::error_code removed;
  std::vector<fs::path> paths(fs::directory_iterator(folder, removed), {});
  std::erase_if(paths, [&](const fs::path& path) { return !path.filename().string().starts_with(prefix); });
  std::ranges::sort(paths);
  return paths;
}

std::string extension_of(const fs::path& path) {
  std::string extension = path.extension();
  for (char& letter : extension) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return extension;
}

void require_writable(const fs::path& path) {
  std::error_code ignored;
  if (fs::is_directory(path, ignored) || !path.has_filename()) fail("write", path, EISDIR);
  if (access(path.c_str(), W_OK) != 0 && errno != ENOENT) fail("write", path);
  if (is_stream(path)) return;
  const DeferredTermination deferred;
  std::string probe = fs::weakly_canonical(fs::absolute(path)).parent_path() / ".coalcheck-XXXXXX";
  const int descriptor = mkstemp(probe.data());
  if (descriptor < 0) fail("write", path);
  close(descriptor);
  fs::remove(probe);
}

void write_file(const fs::path& path, std::string_view content) {
  if (is_stream(path)) {
    if (!write_in_place(path, content)) fail("write", path);
    return;
  }
  const fs::path target = fs::weakly_canonical(fs::absolute(path));
  const DeferredTermination deferred;
  const fs::path draft = target.parent_path() / draft_name();
  if (write_in_place(draft, content)) {
    std::error_code ignored;  // Some file systems have no permissions.
    const fs::file_status old = fs::status(target, ignored);
    if (fs::exists(old)) fs::permissions(draft, old.permissions(), ignored);
    if (std::rename(draft.c_str(), target.c_str()) == 0) return;
  }
  const int code = errno;
  unlink(draft.c_str());
  fail("write", path, code);
}

std::string display_path(const fs::path& path, const fs::path& folder) {
  const fs::path absolute = (folder / path).lexically_normal();
  const fs::path relative = absolute.lexically_relative(folder);
  return relative.empty() || *relative.begin() == ".." ? absolute : relative;
}

TemporaryFolder::TemporaryFolder() {
  const fs::path root = fs::absolute(temporary_root());
  std::error_code unknown;
  const fs::space_info space = fs::space(root, unknown);
  const bool is_full = !unknown && space.capacity != 0 && space.available == 0;
  std::string name = root / "coalcheck-XXXXXX";
  if (is_full || mkdtemp(name.data()) == nullptr) {
    throw CannotMeasure("cannot use the temporary folder '{}': {}. Set TMPDIR to another folder",
                        root.string(), std::strerror(is_full ? ENOSPC : errno));
  }
  path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace coalcheck
