// How well a block hides the latency of its bulk copies, each of which signals an mbarrier.
//
// A warp that both starts a copy and waits for it covers the copy with what it does in between. Where another
// warp starts them, a stage is refilled as soon as it is free, so the work on all other stages covers it.
#pragma once

#include <map>
#include <optional>

#include "timing/recording.h"

namespace coalcheck::timing {

class BulkPipeline {
 public:
  // `clock` is how much work that warp has done, in any unit.
  void started(uint32_t barrier, uint32_t warp, double clock);
  void passed(uint32_t barrier, uint32_t warp, double clock);
  // With the clock of the block's slowest warp.
  void end_block(double clock);

  // The recording's totals must still be those of its own blocks, and its `chain_ns` must be set.
  std::optional<Wait> wait_in(const Recording& recording) const;

 private:
  struct Stage {
    std::optional<uint32_t> starter;  // The warp, while copies are in flight.
    double started = 0;
    double waits_before = 0;
    double refills = 0;
    bool is_self_served = false;
  };

  std::map<uint32_t, Stage> stages_;                        // The current block's, by barrier.
  std::map<std::pair<uint32_t, uint32_t>, double> passes_;  // By barrier and warp.
  // The rest are sums over all waits.
  double waits_ = 0;
  double covered_ = 0;
  double depths_ = 0;
  double clocks_ = 0;
};

}  // namespace coalcheck::timing
