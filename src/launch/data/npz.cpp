#include "launch/data/npz.h"

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <cstring>
#include <vector>

#include "support/error.h"
#include "support/lists.h"
#include "support/text.h"

namespace coalcheck::launch {
namespace {

constexpr std::string_view kMemberMagic = "PK\3\4";
constexpr std::string_view kDirectoryEndMagic = "PK\5\6";
constexpr size_t kMemberHeaderBytes = 30;
constexpr size_t kDirectoryEntryBytes = 46;
constexpr uint32_t kStored = 0;
constexpr uint32_t kDeflated = 8;
constexpr uint64_t kBestDeflateRatio = 1032;

struct Member {
  std::string name;  // Without ".npy".
  uint32_t method = 0;
  uint32_t checksum = 0;
  uint32_t packed_bytes = 0;
  uint32_t size_bytes = 0;
  uint32_t header_offset = 0;
};

// The offsets below are those of the zip format's records. Its 64-bit forms are only for larger files.
class Archive {
 public:
  Archive(std::string_view content, const std::string& name) : content_(content), name_(name) {}

  std::vector<Member> members() const {
    const size_t end = content_.rfind(kDirectoryEndMagic);
    if (end == std::string_view::npos) fail("it is cut short");
    std::vector<Member> all(number(end + 10, 2));
    uint64_t at = number(end + 16, 4);
    for (Member& member : all) {
      std::string_view name = bytes(at + kDirectoryEntryBytes, number(at + 28, 2));
      if (name.ends_with(".npy")) name.remove_suffix(4);
      member = {std::string(name),  number(at + 10, 2), number(at + 16, 4),
                number(at + 20, 4), number(at + 24, 4), number(at + 42, 4)};
      at += kDirectoryEntryBytes + number(at + 28, 2) + number(at + 30, 2) + number(at + 32, 2);
    }
    return all;
  }

  std::string extract(const Member& member) const {
    const uint64_t at = member.header_offset;
    const std::string_view packed =
        bytes(at + kMemberHeaderBytes + number(at + 26, 2) + number(at + 28, 2), member.packed_bytes);
    if (member.method != kStored && member.method != kDeflated) {
      fail("it is compressed in a way that NumPy's isn't");
    }
    std::string file = member.method == kStored ? std::string(packed) : inflated(packed, member.size_bytes);
    if (crc32_z(0, reinterpret_cast<const Bytef*>(file.data()), file.size()) != member.checksum) {
      fail("its checksum is wrong");
    }
    return file;
  }

 private:
  [[noreturn]] void fail(std::string_view reason) const {
    throw BadInput("'{}' is a broken .npz file: {}", name_, reason);
  }

  std::string_view bytes(uint64_t offset, uint64_t count) const {
    if (offset + count > content_.size()) fail("it is cut short");
    return content_.substr(offset, count);
  }

  uint32_t number(uint64_t offset, size_t size_bytes) const {
    uint32_t value = 0;
    std::memcpy(&value, bytes(offset, size_bytes).data(), size_bytes);
    return value;
  }

  std::string inflated(std::string_view packed, uint32_t size_bytes) const {
    if (size_bytes > packed.size() * kBestDeflateRatio) fail("its sizes make no sense");
    std::string file(size_bytes, '\0');
    z_stream stream{.next_in = reinterpret_cast<const Bytef*>(packed.data()),
                    .avail_in = static_cast<uInt>(packed.size()),
                    .next_out = reinterpret_cast<Bytef*>(file.data()),
                    .avail_out = size_bytes};
    const bool is_whole =
        inflateInit2(&stream, -MAX_WBITS) == Z_OK && inflate(&stream, Z_FINISH) == Z_STREAM_END;
    inflateEnd(&stream);
    if (!is_whole) fail("it can't be decompressed");
    return file;
  }

  std::string_view content_;
  const std::string& name_;
};

}  // namespace

bool looks_like_npz(std::string_view content) {
  if (!content.starts_with(kMemberMagic) || content.size() < kMemberHeaderBytes) return false;
  return content.substr(kMemberHeaderBytes, static_cast<unsigned char>(content[26])).ends_with(".npy");
}

std::string extract_npy(std::string_view content, const std::string& name, const std::string& wanted,
                        bool or_only, uint64_t limit_bytes) {
  const Archive archive(content, name);
  const std::vector<Member> members = archive.members();
  const auto member =
      or_only && members.size() == 1 ? members.begin() : std::ranges::find(members, wanted, &Member::name);
  if (member == members.end()) {
    throw BadInput("'{0}' has no array '{1}'. {2} Name one as {0}:array=NAME", name, wanted,
                   suggest(wanted, transformed(members, &Member::name)));
  }
  if (member->size_bytes > limit_bytes) {
    throw BadInput("'{}' in '{}' is larger than the limit of {}", member->name, name,
                   format_bytes(limit_bytes));
  }
  return archive.extract(*member);
}

}  // namespace coalcheck::launch
