#pragma once

#include <deque>

#include "simulate/machine/global_memory.h"
#include "simulate/machine/route.h"
#include "simulate/machine/run_log.h"
#include "simulate/machine/warp.h"
#include "simulate/observer.h"
#include "simulate/simulate.h"

namespace coalcheck::simulate {

inline constexpr uint32_t kMaxAccessBytes = 32;
inline constexpr uint32_t kBarriers = 16;
inline constexpr uint32_t kClusterBarrier = kBarriers;  // The cluster barrier's number in Path::awaited.

// The predicates of the threads that have arrived at a barrier, for bar.red.
struct BarrierVotes {
  uint32_t threads = 0;
  uint32_t in_favour = 0;
};

// The result of giving every warp one turn.
struct Round {
  bool progressed = false;
  bool all_stalled = true;        // Every warp that ran is spinning in a polling loop.
  const Warp* polling = nullptr;  // One that polled global memory.
  uint64_t signature = 0;         // A hash of the values that the spinning warps read.
};

// In blocks.
Dim3 cluster_size_of(const Program& program, const launch::Launch& launch);
// A grid's size or a block's position, counted in clusters.
inline Dim3 in_clusters(Dim3 blocks, Dim3 cluster_size) {
  return {blocks.x / cluster_size.x, blocks.y / cluster_size.y, blocks.z / cluster_size.z};
}

// The state of a running block. A Cluster uses it for one block after another.
class Block {
 public:
  Block(const Program& lowered, const launch::Launch& to_run, const Options& settings, GlobalMemory& global,
        bool one_at_a_time, std::vector<Observer*> listening);

  void start(uint64_t cluster_ordinal, Dim3 block_position);
  void run_round(Round& round);
  bool finished() const { return live_warps_ == 0; }
  void end();
  [[noreturn]] void fault_deadlock();
  // Call before an observer's Repeats are destroyed.
  void forget_repeats();
  // Call once others have used the memory. With `forgets_steps`, the wait so far doesn't count as endless.
  void after_pause(bool forgets_steps);

  ThreadPosition first_thread(Dim3 block_position) const;
  // The block of the cluster that an offset in the shared window names by its rank. Null for none.
  Block* peer_at(uint64_t offset) const {
    return offset / kPeerBytes - 1 < peers.size() && peers.size() > 1 ? peers[offset / kPeerBytes - 1]
                                                                      : nullptr;
  }

  bool waits_for_cluster() const { return waiting_for_cluster_ != 0; }
  // How many phases of the cluster barrier every live warp of this block has arrived at.
  uint64_t cluster_phases() const;
  // Releases the warps that wait for a phase up to `phases`. Returns whether there were any.
  bool leave_cluster_barrier(uint64_t phases);

  // Counts a warp at a barrier. `op` has the barrier's thread count as its second input, or zero for all.
  void arrive(Warp& warp, const MicroOp& op, LaneMask lanes, uint32_t number, bool waits = true);
  BarrierVotes& votes(uint32_t number) { return barriers_[number].votes; }
  void spend(const Warp& warp, uint64_t warp_steps);
  void steered_by(Sources sources) { log.steered_by_other_block |= (sources & kOtherBlock) != 0; }
  // Products on tensor cores are slow to compute, and are left out where nothing could depend on them. The
  // first block's still run, to check their operands.
  bool needs_product(const MicroOp& op) const {
    const bool keeps_results = options.exact || options.keep_memory || options.host != nullptr || ordered;
    return op.tracking == Tracking::steering || (!options.only_for_timing && (keeps_results || ordinal == 0));
  }
  // The clock that kernels read. It moves on with each reading, so that timed waits end.
  uint64_t tick() { return clock_ += 1000; }
  // A suffix for an error message, which names the missing data that branches have depended on.
  std::string missing_data_hint(ExitCode code) const;

  const Program& program;
  const launch::Launch& launch;
  const Options& options;
  GlobalMemory& memory;
  const Dim3 cluster_size;
  std::vector<Block*> peers;  // The cluster's blocks, by rank.
  // Whether no other cluster runs meanwhile. Taint is then followed through global memory too.
  const bool ordered;
  const std::vector<Observer*> observers;
  std::vector<Observer*> op_observers;  // Those that want ops.
  RunLog log;

  uint64_t ordinal = 0;  // Its cluster's place in the order of execution.
  Dim3 position;
  ThreadPosition origin;  // Of its first thread.
  // The special registers that differ from block to block, with their values.
  std::vector<std::pair<Home, uint32_t>> coordinates;
  Scratch shared;
  std::vector<LaneLayout> layouts;  // The lane layout of each load's and store's last request, in any warp.
  std::vector<Route> routes;
  // Used in place of an unallocated page, by one group of lanes. Only zeros are ever stored here.
  alignas(32) std::array<std::byte, LaneLayout::kGroupLanes * kMaxAccessBytes> zeros{};
  uint64_t executed = 0;  // Ops.
  uint64_t steps = 0;     // The same, with a penalty for each spin of a wait.
  Sources branch_sources = 0;

 private:
  struct Barrier {
    uint32_t arrived_warps = 0;
    uint32_t expected_warps = 0;  // Zero: all that haven't ended.
    uint32_t waiting = 0;         // A bit for each warp.
    BarrierVotes votes;
  };

  void release_if_complete(uint32_t number);

  std::deque<Warp> warps_;
  uint32_t live_warps_ = 0;
  uint32_t open_barriers_ = 0;        // A bit for each at which some warp has arrived.
  uint32_t waiting_for_cluster_ = 0;  // A bit for each warp.
  uint64_t clock_ = 0;
  std::array<Barrier, kBarriers> barriers_;
};

// The MicroOp::detail of a barrier op: the handler to run for the waiting lanes when they are released.
struct AfterBarrier {
  Handler finish;
};

}  // namespace coalcheck::simulate
