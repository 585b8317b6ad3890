#include "support/private_files.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "support/error.h"

namespace coalcheck {
namespace {

bool write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(descriptor, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) return false;
    bytes.remove_prefix(std::max<ssize_t>(written, 0));
  }
  return true;
}

}  // namespace

SharedBytes map_file(const std::filesystem::path& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) throw BadInput("cannot read '{}': {}", path.string(), std::strerror(errno));
  struct stat status = {};
  const bool is_regular = fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode);
  const size_t size = is_regular ? status.st_size : 0;
  void* start = size == 0 ? nullptr : mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  const int code = errno;
  close(descriptor);
  if (!is_regular) throw BadInput("cannot read '{}': it is not a regular file", path.string());
  if (start == MAP_FAILED) throw BadInput("cannot read '{}': {}", path.string(), std::strerror(code));
  return {{static_cast<const char*>(start), size}, {start, [size](void* bytes) { munmap(bytes, size); }}};
}

void write_private_file(const std::filesystem::path& path, std::span<const std::string_view> parts) {
  std::string draft = path.parent_path() / ".coalcheck-XXXXXX";
  const int descriptor = mkostemp(draft.data(), O_CLOEXEC);
  if (descriptor < 0) throw BadInput("cannot write '{}': {}", path.string(), std::strerror(errno));
  const bool whole = std::ranges::all_of(parts, [&](auto part) { return write_all(descriptor, part); });
  if (close(descriptor) == 0 && whole && std::rename(draft.c_str(), path.c_str()) == 0) return;
  const int code = errno;
  unlink(draft.c_str());
  throw BadInput("cannot write '{}': {}", path.string(), std::strerror(code));
}

}  // namespace coalcheck
