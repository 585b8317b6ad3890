#include "launch/recorded/file.h"

#include <zlib.h>

#include "launch/shape.h"
#include "snapshot/reader.h"
#include "support/error.h"
#include "support/interrupt.h"
#include "support/parallel.h"
#include "support/text.h"
#include "support/zeros.h"

namespace coalcheck::launch {
namespace {

constexpr std::string_view kMagic = "coalcheck launch";
constexpr uint32_t kVersion = 1;
// Each chunk is compressed by itself, so that all cores can share the work.
constexpr uint64_t kChunkBytes = 4 << 20;
constexpr uint64_t kMaxPayloadBytes = snapshot::kMaxContentsBytes + (16 << 20);

struct Header {
  std::array<char, kMagic.size()> magic;
  uint32_t version;
  uint32_t payload_bytes;
};

uint64_t chunks_in(uint64_t payload_bytes) { return (payload_bytes + kChunkBytes - 1) / kChunkBytes; }

// Its size, and then its zlib stream.
std::string pack(std::string_view chunk) {
  uLongf size = compressBound(chunk.size());
  std::string packed(sizeof(uint32_t) + size, '\0');
  if (compress2(reinterpret_cast<Bytef*>(&packed[sizeof(uint32_t)]), &size,
                reinterpret_cast<const Bytef*>(chunk.data()), chunk.size(), Z_BEST_SPEED) != Z_OK) {
    throw std::bad_alloc();
  }
  std::memcpy(packed.data(), &size, sizeof(uint32_t));
  packed.resize(sizeof(uint32_t) + size);
  packed.shrink_to_fit();
  return packed;
}

}  // namespace

void save_recording(const snapshot::Snapshot& snapshot, const std::filesystem::path& path) {
  std::string payload = describe(snapshot);
  for (const snapshot::Memory& piece : snapshot.memory) payload += piece.contents.view;
  std::vector<std::string> chunks(chunks_in(payload.size()));
  parallel_for(chunks.size(), available_cores(), [&](size_t index, unsigned) {
    chunks[index] = pack(std::string_view(payload).substr(index * kChunkBytes, kChunkBytes));
  });
  Header header{.version = kVersion, .payload_bytes = static_cast<uint32_t>(payload.size())};
  std::ranges::copy(kMagic, header.magic.begin());
  std::vector<std::string_view> parts = {{reinterpret_cast<const char*>(&header), sizeof header}};
  parts.insert(parts.end(), chunks.begin(), chunks.end());
  const DeferredTermination deferred;
  write_private_file(path, parts);
}

snapshot::Snapshot load_recording(const std::string& path) {
  return parse_recording(map_file(path).view, path);
}

snapshot::Snapshot parse_recording(std::string_view bytes, const std::string& name) {
  if (!bytes.starts_with(kMagic)) {
    throw BadInput("'{}' is not a recording. `coalcheck run --record DIR` makes those", name);
  }
  snapshot::Reader in{bytes, name};
  const auto header = in.read<Header>();
  if (header.version != kVersion) {
    throw BadInput("'{}' is a recording of version {}, and this coalcheck reads only version {}", name,
                   header.version, kVersion);
  }
  if (header.payload_bytes > kMaxPayloadBytes) {
    throw BadInput("'{}' holds more than the limit of {}", name, format_bytes(snapshot::kMaxContentsBytes));
  }
  std::vector<std::string_view> chunks(chunks_in(header.payload_bytes));
  for (std::string_view& chunk : chunks) chunk = in.take(in.read<uint32_t>());
  in.require_end();

  const std::shared_ptr<std::byte> payload = reserve_zeros(header.payload_bytes);
  parallel_for(chunks.size(), available_cores(), [&](size_t index, unsigned) {
    const uLongf expected = std::min(kChunkBytes, header.payload_bytes - index * kChunkBytes);
    uLongf size = expected;
    const int status = uncompress(reinterpret_cast<Bytef*>(payload.get() + index * kChunkBytes), &size,
                                  reinterpret_cast<const Bytef*>(chunks[index].data()), chunks[index].size());
    in.require(status == Z_OK && size == expected, "it can't be unpacked");
  });
  snapshot::Snapshot snapshot =
      snapshot::decode({{reinterpret_cast<const char*>(payload.get()), header.payload_bytes}, payload}, name);
  check_shape(snapshot.grid, snapshot.block);
  return snapshot;
}

}  // namespace coalcheck::launch
