#include "support/zeros.h"

#include <sys/mman.h>
#include <sys/resource.h>

#include <cstring>

#include "support/error.h"
#include "support/text.h"

namespace coalcheck {

uint64_t address_limit_bytes() {
  rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(RLIMIT_AS, &limit);
  return limit.rlim_cur;
}

std::shared_ptr<std::byte> reserve_zeros(uint64_t size_bytes) {
  const uint64_t length = size_bytes + kSlackBytes;
  void* start =
      mmap(nullptr, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) {
    const std::string cause = std::strerror(errno);
    const uint64_t limit_bytes = address_limit_bytes();
    throw CannotMeasure(
        "cannot reserve {} of addresses: {}{}", format_bytes(size_bytes), cause,
        limit_bytes == RLIM_INFINITY
            ? ""
            : fmt::format(". Raise `ulimit -v`, which allows {} in all", format_bytes(limit_bytes)));
  }
  return {static_cast<std::byte*>(start), [length](std::byte* bytes) { munmap(bytes, length); }};
}

void clear_zeros(std::span<std::byte> bytes) { madvise(bytes.data(), bytes.size(), MADV_DONTNEED); }

}  // namespace coalcheck
