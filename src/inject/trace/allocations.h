#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

namespace coalcheck::inject {

struct Allocation {
  enum class Kind { device, managed, pinned_host, module_variable };

  uint64_t start = 0;
  uint64_t size_bytes = 0;
  Kind kind = Kind::device;
  uint64_t number = 0;  // From 1, in the order in which the process made those of its kind.

  bool holds(uint64_t address) const { return address - start < size_bytes; }
  std::string name() const;  // "device#3 (8 MiB)"
};

// A program's allocations. One is remembered until another takes its addresses, because the counts of a
// launch may arrive after its buffers are freed. Any thread may call.
class Allocations {
 public:
  void add(uint64_t start, uint64_t size_bytes, Allocation::Kind kind);
  std::optional<Allocation> find(uint64_t address) const;
  std::vector<Allocation> all() const;

 private:
  mutable std::mutex mutex_;
  std::map<uint64_t, Allocation> by_end_;
  std::map<Allocation::Kind, uint64_t> made_;
};

}  // namespace coalcheck::inject
