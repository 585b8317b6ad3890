#include "inject/common/arguments.h"

#include <algorithm>
#include <cstring>
#include <set>
#include <utility>

#include "inject/common/driver_api.h"
#include "support/hash.h"
#include "types/request.h"

namespace coalcheck::inject {
namespace {

constexpr size_t kMaxExamples = 16;

// Linux maps memory, the GPU's too, at the top of 47 bits. Two numbers side by side seldom look like that.
bool is_pointer(uint64_t value) { return value >> 44 == 7; }

// A stride or an offset that matters is small. Large words are mostly floats, seeds and the host's addresses.
uint32_t small_part(uint64_t value) { return std::min<uint32_t>(static_cast<uint32_t>(value), 1 << 24); }

}  // namespace

Arguments::Arguments(const KernelLaunch& launch, std::span<const uint32_t> sizes_bytes) {
  add(launch.packed_arguments);
  if (launch.arguments == nullptr) return;
  for (size_t index = 0; index < sizes_bytes.size(); ++index) {
    const auto* start = static_cast<const std::byte*>(launch.arguments[index]);
    if (start != nullptr) add({start, sizes_bytes[index]});
  }
}

void Arguments::add(std::span<const std::byte> bytes) {
  while (!bytes.empty() && size_ + 2 <= kMaxWords) {
    uint64_t value = 0;
    const size_t length = std::min(bytes.size(), sizeof value);
    std::memcpy(&value, bytes.data(), length);
    bytes = bytes.subspan(length);
    if (is_pointer(value)) value %= kSectorBytes;
    words_[size_++] = small_part(value);
    if (length > sizeof(uint32_t)) words_[size_++] = small_part(value >> 32);
  }
}

uint64_t ArgumentHistory::hash_of(std::span<const uint32_t> words) const {
  Hash hash;
  for (size_t index = 0; index < words.size(); ++index) hash.add(ignored_[index] ? 0 : words[index]);
  return hash.value;
}

bool ArgumentHistory::knows(const Arguments& arguments) const {
  return std::ranges::count(hashes_, hash_of(arguments.words())) != 0;
}

void ArgumentHistory::learn(const Arguments& arguments) {
  if (knows(arguments)) return;
  const std::span<const uint32_t> words = arguments.words();
  examples_.emplace_back(words.begin(), words.end());
  // Many words with two values each have endless combinations.
  const size_t most_values = examples_.size() > kMaxExamples ? 1 : 2;
  for (size_t index = 0; index < words.size(); ++index) {
    std::set<uint32_t> values;
    for (const std::vector<uint32_t>& example : examples_) {
      if (index < example.size()) values.insert(example[index]);
    }
    if (values.size() > most_values) ignored_.set(index);
  }
  hashes_.clear();
  for (std::vector<uint32_t>& example : std::exchange(examples_, {})) {
    const uint64_t hash = hash_of(example);
    if (std::ranges::count(hashes_, hash) != 0) continue;
    hashes_.push_back(hash);
    examples_.push_back(std::move(example));
  }
}

}  // namespace coalcheck::inject
