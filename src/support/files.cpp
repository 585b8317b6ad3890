#include "support/files.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cctype>
#include <cerrno>
#include <cstring>
#include <fstream>

#include "support/error.h"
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
  std::string text = read_file(path, limit_bytes);
  size_t kept = 0;
  for (size_t i = text.starts_with("\xef\xbb\xbf") ? 3 : 0; i < text.size(); ++i) {
    if (text[i] != '\r' || text[i + 1] != '\n') text[kept++] = text[i];
  }
  text.resize(kept);
  return text;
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
  const fs::path draft = target.parent_path() / fmt::format(".coalcheck-{}", syscall(SYS_gettid));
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

std::string display_path(const fs::path& path) {
  const fs::path absolute = fs::absolute(path).lexically_normal();
  const fs::path relative = absolute.lexically_relative(fs::current_path());
  return relative.empty() || *relative.begin() == ".." ? absolute : relative;
}

TemporaryFolder::TemporaryFolder() {
  std::string name = fs::absolute(fs::temp_directory_path()) / "coalcheck-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) fail("create", name);
  path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace coalcheck
