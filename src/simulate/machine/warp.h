#pragma once

#include <optional>
#include <string>

#include "simulate/machine/paths.h"
#include "simulate/machine/registers.h"
#include "simulate/machine/scratch.h"
#include "simulate/program.h"
#include "support/error.h"

namespace coalcheck::simulate {

class Block;
class Region;
struct Route;

// The MicroOp::detail of a warp collective, such as shfl.sync. The op waits for the lanes in its member mask
// (its first input), and then runs `body` for each path among them. The paths may be at different ops.
struct Collective {
  Handler body;
};

class Warp {
 public:
  Warp(Block& owner, uint32_t index_in_block);

  void start();
  // Runs until the warp ends, waits or has had its turn. Returns whether it executed anything.
  bool run();
  bool finished() const { return paths.live_lanes() == 0; }

  // The handler of every collective.
  static void gather(Warp& warp, const MicroOp& op, LaneMask active);
  // The lanes that take part in the collective being executed.
  LaneMask members() const { return members_; }
  // Frees the lanes that wait at a block's barrier, after calling `finish` with their op.
  void leave_barrier(Handler finish);

  // Records what a volatile or atomic read saw. A loop that sees the same values twice is spin-waiting.
  void polled(uint64_t seen) { polls_ = (polls_ ^ seen) * 0x9e3779b97f4a7c15 + 1; }
  void looped() {
    if (polls_ != 0) check_for_stall();
  }

  // A hash of the polled values, if the warp's last turn ended in a spin-wait. Otherwise zero.
  uint64_t stall() const { return stalled_ ? previous_polls_ : 0; }

  bool tracks(const MicroOp& op) const { return op.tracking < first_untracked_; }
  // Records the taint of a branch condition or guard. A branch with an output slot also stores it there.
  void steer(const MicroOp& op, Taint taint) {
    if (taint.lanes != 0) note_branch(op, taint);
  }

  const MicroOp& op_before(const Path& path) const;
  // "file:line: thread … of block … `what`".
  Error error(const MicroOp& op, uint32_t lane, const std::string& what, ExitCode code) const;
  [[noreturn]] void fault(const MicroOp& op, uint32_t lane, const std::string& what,
                          ExitCode code = ExitCode::bad_input) const;
  // Both report where the last turn ended. `waiting` needs `polled_region` to be set.
  [[noreturn]] void fault_endless() const;
  Error waiting(const std::string& writer, const std::string& why = "") const;

  Block& block;
  const uint32_t index;
  Route* const routes;  // Its block's.
  // Increases whenever the warp may have jumped, diverged or waited, and so tells when a cached LaneLayout
  // must be confirmed again. No two warps of a block have the same value.
  uint64_t pass;
  Registers registers;
  Paths paths;
  Lanes<Scratch> local;
  uint64_t least_local_bytes = 0;         // Every lane has at least this much.
  const Region* polled_region = nullptr;  // In the last turn.
  uint64_t cluster_arrivals = 0;          // How often it has arrived at the cluster barrier.

 private:
  void prepare();
  template <bool Announced>
  uint64_t execute(uint64_t max_steps);
  void propagate_taint(const MicroOp& op, LaneMask active, LaneMask senders);
  void note_branch(const MicroOp& op, Taint taint);
  uint64_t steps_before_peers() const;
  bool schedule();
  bool complete_collective();
  void check_for_stall();

  Tracking first_untracked_;
  bool is_prepared_ = false;
  LaneMask threads_;
  uint32_t entry_;
  std::optional<uint32_t> frame_bytes_;  // Unset if the kernel has no use for local memory.
  LaneMask members_ = 0;
  uint64_t polls_ = 0;
  uint64_t previous_polls_ = 0;
  uint32_t stalls_ = 0;
  bool stalled_ = false;
  bool at_barrier_ = false;
  std::optional<uint64_t> steps_beside_peers_;  // Steps left in the short turn that follows a barrier.
  Path last_path_;                              // Where the last turn ended.
};

}  // namespace coalcheck::simulate
