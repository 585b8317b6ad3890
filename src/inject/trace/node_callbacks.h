#pragma once

#include <mutex>
#include <utility>

#include "gpu/sanitizer/sanitizer.h"

namespace coalcheck::inject {

// Per-node callbacks make a graph launch many times slower. This turns them off while none of the graphs
// being launched needs them. Any thread may call.
class NodeCallbacks {
 public:
  // Around the launch of a graph.
  void enter(const gpu::Sanitizer& sanitizer, bool needed) { change(sanitizer, needed, 1); }
  void leave(const gpu::Sanitizer& sanitizer, bool needed) { change(sanitizer, needed, -1); }

 private:
  void change(const gpu::Sanitizer& sanitizer, bool needed, int step) {
    const std::lock_guard lock(mutex_);
    (needed ? needing_ : others_) += step;
    const bool on = needing_ > 0 || others_ == 0;
    if (on != std::exchange(on_, on)) sanitizer.announce_nodes(on);
  }

  std::mutex mutex_;
  int needing_ = 0;
  int others_ = 0;
  bool on_ = true;
};

}  // namespace coalcheck::inject
