// Divergence and reconvergence within a warp. A path is a set of lanes that execute together.
//
// Lanes that diverge at a branch become separate paths. They wait for each other at the branch's join, or
// reconvergence point, as at the convergence barriers that ptxas places. Since sm_70 a blocked path doesn't
// hold up the others, so lanes leave a join early when waiting there would deadlock.
#pragma once

#include <memory>
#include <vector>

#include "types/request.h"

namespace coalcheck::simulate {

struct Call;

// A reconvergence point. Every path or inner join that can still reach it holds a reference, so all lanes
// have arrived when the path that waits there holds the only one.
struct Join {
  uint32_t pc = 0;
  std::shared_ptr<const Join> outer;
  std::shared_ptr<Call> call;  // Set where this only marks a call, which returns to `pc`.
};

struct Path {
  enum class State : uint8_t { ready, at_join, at_collective, at_barrier };
  uint32_t pc = 0;
  LaneMask lanes = 0;
  std::shared_ptr<const Join> join;
  State state = State::ready;
  uint32_t awaited = 0;  // The lanes of a collective, or the number of a barrier.
};

class Paths {
 public:
  Path current;  // Has no lanes while none is running.

  void start(uint32_t pc, LaneMask lanes);
  LaneMask live_lanes() const;
  std::vector<Path>& parked() { return parked_; }

  // Makes lanes that diverge after this reconverge at `pc`.
  void rejoin_at(uint32_t pc);
  // Parks the current path if the current function has a join at `pc`. The path leaves any inner joins.
  void arrive_at(uint32_t pc);
  // Suspends some lanes of the current path. They merge with a parked path that waits for the same thing.
  void park(Path path);
  void park(LaneMask lanes, Path::State state, uint32_t awaited = 0) {
    park({current.pc, lanes, current.join, state, awaited});
  }
  // Sends the current path to the back of the queue.
  void yield();

  // Switches to a parked path that is ready, or whose join is complete. Returns false if there is none.
  bool resume();
  // Releases one path from its join without waiting for the other lanes. Returns false if none is waiting.
  bool give_way();

 private:
  const std::shared_ptr<const Join>* find_join(uint32_t pc) const;

  std::vector<Path> parked_;  // A stack: the last ready path runs next.
};

}  // namespace coalcheck::simulate
