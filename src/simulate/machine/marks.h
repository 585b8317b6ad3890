// The taint marks of one region of global memory (see taint.h), for the pages that a launch has written.
//
// Each byte's mark takes 4 B, but neighbouring bytes mostly have equal marks. So only recently used pages are
// "open", with a mark for each byte. The others are "packed" by run-length encoding.
#pragma once

#include <unordered_map>
#include <vector>

#include "simulate/machine/taint.h"

namespace coalcheck::simulate {

inline constexpr uint64_t kPageBytes = 4096;

class Marks {
 public:
  // A mark for each byte of the page, valid until the next pack(). Null if it has none, unless `create`,
  // which gives each byte the mark `fresh`.
  Mark* page(uint64_t index, bool create, Mark fresh);
  void pack();

  size_t open_pages() const { return open_.size(); }
  uint64_t size_bytes() const { return open_.size() * kPageBytes * sizeof(Mark) + run_count_ * sizeof(Run); }

 private:
  struct Run {
    Mark mark;
    uint32_t length = 0;
  };

  std::unordered_map<uint64_t, std::vector<Mark>> open_;
  std::unordered_map<uint64_t, std::vector<Run>> packed_;
  uint64_t run_count_ = 0;
};

}  // namespace coalcheck::simulate
