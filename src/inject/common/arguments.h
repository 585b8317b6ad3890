// Detects, without instrumenting a kernel, that its arguments have changed in a way that may change its
// access pattern: a new stride or offset, or a pointer with a new alignment.
#pragma once

#include <array>
#include <bitset>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace coalcheck::inject {

struct KernelLaunch;

// The first words of a launch's arguments, normalized. A pointer is reduced to its offset within a sector,
// and large numbers are clamped to one value.
class Arguments {
 public:
  static constexpr size_t kMaxWords = 128;

  Arguments() = default;
  Arguments(const KernelLaunch& launch, std::span<const uint32_t> sizes_bytes);

  // Adds the bytes of the next argument, or of all.
  void add(std::span<const std::byte> bytes);
  std::span<const uint32_t> words() const { return std::span(words_).first(size_); }

 private:
  std::array<uint32_t, kMaxWords> words_;
  size_t size_ = 0;
};

// The arguments that one kernel has had at one launch shape. A word that has taken a third value is assumed
// to be a counter, a seed or garbage, and is ignored from then on.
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
