// Which lanes of a warp run together.
//
// Lanes that disagree at a branch become separate paths, which wait for each other at the branch's join, as
// they do at the convergence barriers that ptxas places. Since sm_70 a path that can't go on doesn't hold up
// the others, so a join gives way when waiting at it would be a deadlock.
#pragma once

#include <memory>
#include <vector>

#include "types/request.h"

namespace coalcheck::simulate {

struct Call;

// Paths and inner joins own a join. So it is complete when the lanes that wait at it are its only owner.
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

  // Makes lanes that part after this meet again at `pc`.
  void rejoin_at(uint32_t pc);
  // Makes the current path wait, if a join of this function is at `pc`. It breaks out of any inner ones.
  void arrive_at(uint32_t pc);
  // Takes lanes out of the current path. They merge with others that wait for the same thing.
  void park(Path path);
  void park(LaneMask lanes, Path::State state, uint32_t awaited = 0) {
    park({current.pc, lanes, current.join, state, awaited});
  }
  // Sends the current path to the back of the queue.
  void yield();

  // Makes a path current that is ready, or whose join is complete.
  bool resume();
  // Lets the lanes that wait at some join go on without the rest.
  bool give_way();

 private:
  const std::shared_ptr<const Join>* find_join(uint32_t pc) const;

  std::vector<Path> parked_;  // The last that is ready runs next.
};

}  // namespace coalcheck::simulate
