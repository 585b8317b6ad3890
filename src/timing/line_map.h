#pragma once

#include <bit>
#include <cstdint>
#include <utility>
#include <vector>

namespace coalcheck::timing {

// A hash map from an array and a cache line to a value, without erasure. The cache models spend most of their
// time here, and std::unordered_map would allocate for each entry.
template <class Value>
class LineMap {
 public:
  struct Entry {
    uint32_t array;
    uint64_t line;
    Value value;
  };

  // The reference lasts until the next call.
  Value& at(uint32_t array, uint64_t line) {
    if (2 * entries_.size() >= slots_.size()) grow();
    uint32_t& slot = slots_[find_slot(array, line)];
    if (slot == 0) {
      entries_.push_back({array, line, {}});
      slot = static_cast<uint32_t>(entries_.size());
    }
    return entries_[slot - 1].value;
  }

  const Value* find(uint32_t array, uint64_t line) const {
    const uint32_t slot = slots_.empty() ? 0 : slots_[find_slot(array, line)];
    return slot == 0 ? nullptr : &entries_[slot - 1].value;
  }

  // In the order in which they were added.
  std::vector<Entry>& entries() { return entries_; }

 private:
  size_t find_slot(uint32_t array, uint64_t line) const {
    const size_t mask = slots_.size() - 1;
    size_t index = (line + (uint64_t{array} << 40)) * 0x9e3779b97f4a7c15 >> std::countl_zero(mask);
    for (; slots_[index] != 0; index = (index + 1) & mask) {
      const Entry& entry = entries_[slots_[index] - 1];
      if (entry.line == line && entry.array == array) break;
    }
    return index;
  }

  void grow() {
    slots_.assign(std::max<size_t>(256, 4 * slots_.size()), 0);
    entries_.reserve(slots_.size() / 2);
    uint32_t number = 0;
    for (const Entry& entry : entries_) slots_[find_slot(entry.array, entry.line)] = ++number;
  }

  std::vector<uint32_t> slots_;  // One more than an index into `entries_`, or zero.
  std::vector<Entry> entries_;
};

}  // namespace coalcheck::timing
