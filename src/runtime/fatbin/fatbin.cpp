#include "runtime/fatbin/fatbin.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "ptx/parse.h"
#include "support/error.h"
#include "support/shared_library.h"
#include "support/text.h"

namespace coalcheck::runtime {
namespace {

constexpr uint16_t kPtxKind = 1;
constexpr uint64_t kLz4Flag = 0x2000;
constexpr uint64_t kZstdFlag = 0x8000;
constexpr uint64_t kSpecificFlags = 0x300000;  // The suffixes a and f.

struct Header {
  bool has_magic() const { return std::ranges::equal(magic, kFatbinMagic); }

  std::array<char, 4> magic;
  uint16_t version;
  uint16_t header_bytes;
  uint64_t entries_bytes;
};

struct EntryHeader {
  uint16_t kind;
  uint16_t version;
  uint32_t header_bytes;
  uint64_t payload_bytes;  // With its padding.
  uint32_t packed_bytes;
  uint32_t options_offset;
  uint32_t ptx_version;
  uint32_t sm;
  uint64_t name_place;
  uint64_t flags;
  uint64_t unknown;
  uint64_t unpacked_bytes;
};

[[noreturn]] void refuse(std::string_view flaw) {
  throw BadInput("the program's device code (its fatbin) is damaged: {}. Build it again", flaw);
}

std::string_view take(std::string_view& bytes, uint64_t count) {
  if (count > bytes.size()) refuse("a part of it is cut short");
  const std::string_view taken = bytes.substr(0, count);
  bytes.remove_prefix(count);
  return taken;
}

// Takes the whole header, which may be longer than the fields that are known.
template <class T>
T take_header(std::string_view& bytes) {
  T header;
  std::string_view known = bytes;
  std::memcpy(&header, take(known, sizeof header).data(), sizeof header);
  if constexpr (std::is_same_v<T, Header>) {
    if (!header.has_magic()) refuse("it doesn't start as a fatbin does");
  }
  if (header.header_bytes < sizeof header) refuse("a header is too short");
  take(bytes, header.header_bytes);
  return header;
}

// Every Linux has these two libraries, as its package manager needs them.
size_t unpack(PtxEntry::Packing packing, std::string_view from, std::string& to) {
  if (packing == PtxEntry::Packing::zstd) {
    using Zstd = size_t(void*, size_t, const void*, size_t);
    return SharedLibrary("libzstd.so.1")
        .get<Zstd>("ZSTD_decompress")(to.data(), to.size(), from.data(), from.size());
  }
  using Lz4 = int(const char*, char*, int, int);
  return SharedLibrary("liblz4.so.1")
      .get<Lz4>("LZ4_decompress_safe")(from.data(), to.data(), static_cast<int>(from.size()),
                                       static_cast<int>(to.size()));
}

}  // namespace

std::string PtxEntry::text() const {
  if (std::max<uint64_t>(unpacked_bytes, payload.size()) > ptx::kMaxTextBytes) {
    throw BadInput("the PTX of one of the program's files is larger than the limit of {}",
                   format_bytes(ptx::kMaxTextBytes));
  }
  std::string text(payload);
  if (packing != Packing::none) {
    text.assign(unpacked_bytes, '\0');
    if (unpack(packing, payload, text) != unpacked_bytes) refuse("its compressed PTX can't be unpacked");
  }
  text.resize(std::strlen(text.c_str()));
  return text;
}

std::string_view fatbin_at(const void* start) {
  Header header{};
  std::memcpy(&header, start, sizeof header);
  return {static_cast<const char*>(start),
          header.has_magic() ? header.header_bytes + header.entries_bytes : sizeof header};
}

std::vector<std::string_view> fatbins_in(std::string_view section) {
  std::vector<std::string_view> fatbins;
  for (;;) {
    section.remove_prefix(std::min(section.find_first_not_of('\0'), section.size()));
    if (section.size() < sizeof(Header)) return fatbins;
    fatbins.push_back(take(section, std::max(fatbin_at(section.data()).size(), sizeof(Header))));
  }
}

std::vector<PtxEntry> ptx_entries(std::string_view fatbin) {
  const auto header = take_header<Header>(fatbin);
  std::vector<PtxEntry> entries;
  for (std::string_view rest = take(fatbin, header.entries_bytes); !rest.empty();) {
    const auto entry = take_header<EntryHeader>(rest);
    std::string_view payload = take(rest, entry.payload_bytes);
    if (entry.kind != kPtxKind) continue;
    using enum PtxEntry::Packing;
    const auto packing = (entry.flags & kZstdFlag) != 0 ? zstd : (entry.flags & kLz4Flag) != 0 ? lz4 : none;
    entries.push_back({Arch{entry.sm}, (entry.flags & kSpecificFlags) != 0, packing,
                       packing == none ? payload : take(payload, entry.packed_bytes), entry.unpacked_bytes});
  }
  return entries;
}

std::optional<PtxEntry> choose_entry(const std::vector<PtxEntry>& entries, Arch arch) {
  if (entries.empty()) return std::nullopt;
  return std::ranges::max(entries, {}, [&](const PtxEntry& entry) {
    const bool fits = entry.arch <= arch;
    const int64_t sm = entry.arch.sm;
    return std::tuple(fits, fits ? sm : -sm, entry.is_specific == (entry.arch == arch));
  });
}

}  // namespace coalcheck::runtime
