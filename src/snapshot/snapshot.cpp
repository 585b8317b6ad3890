#include "snapshot/snapshot.h"

#include <cctype>

#include "snapshot/reader.h"

namespace coalcheck::snapshot {
namespace {

constexpr size_t kMaxTextBytes = 32 << 10;  // CUDA's limit on a kernel's parameters is just below this.
constexpr uint64_t kMaxPieceBytes = uint64_t{1} << 40;

enum Flag : uint32_t { kVariable = 1, kHoldsPointers = 2, kHasContents = 4, kAllFlags = 7 };

template <class T>
void put(std::string& bytes, const T& value) {
  bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
}

void put_text(std::string& bytes, std::string_view text) {
  put(bytes, static_cast<uint32_t>(text.size()));
  bytes += text;
}

std::string read_text(Reader& in) { return std::string(in.take(in.count(kMaxTextBytes))); }

// A symbol ends up in source code, to instantiate its template.
bool is_symbol(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_' || letter == '$';
  });
}

}  // namespace

AddressMap map_of(const std::vector<Memory>& memory) {
  return {memory, [](const Memory& piece) { return std::pair(piece.address, piece.size_bytes); }};
}

std::string describe(const Snapshot& snapshot) {
  std::string bytes;
  put_text(bytes, snapshot.symbol);
  for (const Dim3& extent : {snapshot.grid, snapshot.block, snapshot.cluster}) put(bytes, extent);
  put(bytes, snapshot.dynamic_shared_bytes);
  put(bytes, static_cast<uint32_t>(snapshot.argument_bytes.size()));
  for (const uint32_t size : snapshot.argument_bytes) put(bytes, size);
  put_text(bytes, snapshot.parameters);
  put(bytes, static_cast<uint32_t>(snapshot.memory.size()));
  for (const Memory& piece : snapshot.memory) {
    put_text(bytes, piece.name);
    put(bytes, piece.address);
    put(bytes, piece.size_bytes);
    put<uint32_t>(bytes, (piece.is_variable ? kVariable : 0U) | (piece.holds_pointers ? kHoldsPointers : 0U) |
                             (piece.contents.view.empty() ? 0U : kHasContents));
  }
  return bytes;
}

Snapshot decode(const SharedBytes& bytes, const std::string& name) {
  Reader in{bytes.view, name};
  Snapshot snapshot{read_text(in), in.read<Dim3>(), in.read<Dim3>(), in.read<Dim3>(), in.read<uint32_t>()};
  in.require(is_symbol(snapshot.symbol), "its kernel has no valid name");
  snapshot.argument_bytes.resize(in.count(kMaxTextBytes));
  for (uint32_t& size : snapshot.argument_bytes) size = in.read<uint32_t>();
  snapshot.parameters = read_text(in);
  std::vector<size_t> with_contents;
  for (size_t index = 0, count = in.count(kMaxPieces); index < count; ++index) {
    Memory& piece =
        snapshot.memory.emplace_back(Memory{read_text(in), in.read<uint64_t>(), in.read<uint64_t>()});
    const auto flags = in.read<uint32_t>();
    in.require(flags <= kAllFlags && piece.size_bytes - 1 < kMaxPieceBytes && piece.address != 0 &&
                   piece.address + piece.size_bytes > piece.address,
               "it describes memory that no program can have");
    piece.is_variable = (flags & kVariable) != 0;
    piece.holds_pointers = (flags & kHoldsPointers) != 0;
    if ((flags & kHasContents) != 0) with_contents.push_back(index);
  }
  for (const size_t index : with_contents) {
    snapshot.memory[index].contents = {in.take(snapshot.memory[index].size_bytes), bytes.owner};
  }
  in.require_end();
  return snapshot;
}

}  // namespace coalcheck::snapshot
