// The blocks that run together and can reach each other's shared memory. In most launches that is one block.
#pragma once

#include <deque>
#include <functional>

#include "simulate/machine/block.h"

namespace coalcheck::simulate {

// Executes clusters, one after another, for one worker. Their blocks take turns, as a block's warps do.
class Cluster {
 public:
  // Each block gets its own observers, so that no observer sees two blocks at a time.
  Cluster(const Program& program, const launch::Launch& launch, const Options& options, GlobalMemory& memory,
          bool ordered, const std::function<std::vector<Observer*>(uint32_t rank)>& observers_for);
  Cluster(const Cluster&) = delete;

  // Runs the cluster at `position` in the grid of clusters. Both return true when it has ended, or false when
  // it is waiting for another cluster's or the host's write, which can happen only if `ordered`.
  bool run(uint64_t ordinal, Dim3 position);
  bool resume();
  // For a waiting cluster: a warp that is polling, and a hash that changes when the polled values do.
  const Warp& waiting_warp() const { return *waiting_warp_; }
  uint64_t wait_signature() const { return wait_signature_; }
  // The most steps that any of its blocks has executed.
  uint64_t steps() const;

  std::deque<Block> blocks;  // By rank.

 private:
  bool run_blocks();
  bool release_barrier();

  const Warp* waiting_warp_ = nullptr;
  uint64_t wait_signature_ = 0;
};

}  // namespace coalcheck::simulate
