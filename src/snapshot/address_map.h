#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>
#include <vector>

namespace coalcheck::snapshot {

// Tells which of some pieces of memory a word points to, if any.
class AddressMap {
 public:
  // `bounds_of` gives a piece's address and its size.
  template <class Pieces, class BoundsOf>
  AddressMap(const Pieces& pieces, BoundsOf bounds_of) {
    for (const auto& piece : pieces) {
      const auto [start, size_bytes] = bounds_of(piece);
      ranges_.push_back({start, start + size_bytes, ranges_.size()});
    }
    std::erase_if(ranges_, [](const Range& range) { return range.start == 0; });
    std::ranges::stable_sort(ranges_, {}, &Range::start);
  }

  // The piece's index. A pointer just past its end counts, unless another piece starts there.
  std::optional<size_t> find(uint64_t word) const {
    if (ranges_.empty() || word < ranges_.front().start || word > ranges_.back().end) return std::nullopt;
    const Range& before = *std::prev(std::ranges::upper_bound(ranges_, word, {}, &Range::start));
    return word <= before.end ? std::optional(before.index) : std::nullopt;
  }

  // Calls `found(offset, pointer, index)` for each aligned word of `bytes` that points to a piece.
  template <class Found>
  void scan(std::string_view bytes, Found found) const {
    for (size_t offset = 0; offset + sizeof(uint64_t) <= bytes.size(); offset += sizeof(uint64_t)) {
      uint64_t word = 0;
      std::memcpy(&word, &bytes[offset], sizeof word);
      if (const std::optional<size_t> index = find(word)) found(offset, word, *index);
    }
  }

 private:
  struct Range {
    uint64_t start;
    uint64_t end;
    size_t index;
  };

  std::vector<Range> ranges_;
};

}  // namespace coalcheck::snapshot
