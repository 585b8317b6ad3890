#include "inject/journal/writer.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstring>

#include "support/error.h"
#include "support/numbers.h"

namespace coalcheck::inject {
namespace {

constexpr uint64_t kGrowthBytes = 256 << 10;

template <class T>
char* put(char* at, const T& value) {
  return std::copy_n(reinterpret_cast<const char*>(&value), sizeof value, at);
}

std::string_view bytes_of(const std::vector<pytorch::Operand>& operands) {
  return {reinterpret_cast<const char*>(operands.data()), operands.size() * sizeof(pytorch::Operand)};
}

}  // namespace

JournalWriter::JournalWriter(const std::filesystem::path& folder) {
  std::string name = folder / fmt::format("{}XXXXXX", kJournalPrefix);
  descriptor_ = mkostemp(name.data(), O_CLOEXEC);
  void* mapped = MAP_FAILED;
  if (descriptor_ >= 0 && make_room(sizeof(Header))) {
    mapped = mmap(nullptr, kMaxJournalBytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor_, 0);
  }
  if (mapped == MAP_FAILED) {
    const int code = errno;
    close(descriptor_);
    throw CannotMeasure("cannot create '{}': {}", name, std::strerror(code));
  }
  start_ = static_cast<char*>(mapped);
  header() = Header{};
}

JournalWriter::~JournalWriter() {
  munmap(start_, kMaxJournalBytes);
  close(descriptor_);
}

// Writing to a page that has no disk behind it, or past the limit on file sizes, would kill the program.
bool JournalWriter::make_room(uint64_t size_bytes) {
  if (size_bytes <= room_bytes_) return true;
  const uint64_t wanted = round_up(size_bytes, kGrowthBytes);
  rlimit limit{};
  getrlimit(RLIMIT_FSIZE, &limit);
  if (wanted > std::min<uint64_t>(kMaxJournalBytes, limit.rlim_cur)) return false;
  if (posix_fallocate(descriptor_, room_bytes_, wanted - room_bytes_) != 0) return false;
  room_bytes_ = wanted;
  return true;
}

RecordId JournalWriter::append(const pytorch::Caller& caller) {
  const pytorch::Call& call = caller.call;
  std::string frames;
  for (const SourceLine& frame : call.frames) frames += fmt::format("{} {}", frame.line, frame.file) + '\0';
  return id_of(&append(
      CallerRecord{call.written.dim, caller.launching.dim, call.is_tuning ? 1U : 0U},
      {call.module_path, call.module_class, caller.backward, call.written.name,
       bytes_of(call.written.operands), caller.launching.name, bytes_of(caller.launching.operands), frames}));
}

char* JournalWriter::append(RecordKind kind, std::string_view record,
                            std::initializer_list<std::string_view> texts) {
  uint64_t size_bytes = record.size();
  for (const std::string_view text : texts) size_bytes += sizeof(uint32_t) + text.size();
  size_bytes = round_up(size_bytes, sizeof(uint64_t));
  const uint64_t end = header().used_bytes + sizeof(Frame) + size_bytes;
  if (!make_room(end)) {
    header().full = 1;
    throw CannotMeasure("the journal is full");
  }
  char* const stored = put(start_ + header().used_bytes, Frame{kind, static_cast<uint32_t>(size_bytes)});
  char* at = std::ranges::copy(record, stored).out;
  for (const std::string_view text : texts) {
    at = std::ranges::copy(text, put(at, static_cast<uint32_t>(text.size()))).out;
  }
  std::atomic_ref(header().used_bytes).store(end, std::memory_order_release);
  return stored;
}

}  // namespace coalcheck::inject
