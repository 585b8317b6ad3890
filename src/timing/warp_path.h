// How long a warp would take with an SM to itself, by ptxas's own schedule.
//
// The machine code says where a warp stalls and for which loads it waits. A load's latency is known only
// after the cache model has run, so those waits are listed apart from the rest of the time.
#pragma once

#include "timing/gpu_model.h"
#include "timing/machine_flow.h"

namespace coalcheck::timing {

struct WarpPath {
  // Loads that are in flight together, and so are waited for once.
  struct Round {
    double times = 0;
    double covered_ns = 0;  // Of the warp's other work, between issuing them and needing them.
    double depth = 1;       // The rounds in flight meanwhile, this one included.
    std::vector<std::pair<uint32_t, double>> loads;  // Instructions, each with its share of `times`.
  };

  double chain_ns = 0;
  std::vector<Round> rounds;
};

// `frequencies` are by basic block. `group_ns` has, by instruction, how long a wgmma takes.
WarpPath walk_path(const MachineFlow& flow, std::span<const double> frequencies,
                   std::span<const double> group_ns, const Speeds& speeds);

}  // namespace coalcheck::timing
