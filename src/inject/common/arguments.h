// Notices, without counting anything, when a kernel gets arguments that may change its layout: a new stride
// or offset, or a pointer that is aligned in a new way.
#pragma once

#include <array>
#include <bitset>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace coalcheck::inject {

// The first words of a launch's arguments. Of a pointer, only its place within a sector is kept, and large
// numbers are all alike.
class Arguments {
 public:
  static constexpr size_t kMaxWords = 128;

  // Adds the bytes of the next argument, or of all.
  void add(std::span<const std::byte> bytes);
  std::span<const uint32_t> words() const { return std::span(words_).first(size_); }

 private:
  std::array<uint32_t, kMaxWords> words_;
  size_t size_ = 0;
};

// Those that one kernel has had at one launch shape. A word that has taken a third value is a counter, a seed
// or garbage, and is ignored from then on.
class ArgumentHistory {
 public:
  bool knows(const Arguments& arguments) const;
  void learn(const Arguments& arguments);

 private:
  uint64_t hash_of(std::span<const uint32_t> words) const;

  std::bitset<Arguments::kMaxWords> ignored_;
  std::vector<uint64_t> hashes_;  // Of the examples.
  std::vector<std::vector<uint32_t>> examples_;
};

}  // namespace coalcheck::inject
