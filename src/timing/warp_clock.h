// Follows what each value of a warp waits for, to tell how long the warp would take with an SM to itself.
//
// Two things are kept apart, because how long a load takes is known only after the cache model has run: the
// rounds of loads that follow one another, and the chain of other instructions.
//
// ptxas moves a load up as far as it can, so a load starts as soon as its address is known. It can't pass a
// branch or a barrier, nor a store that may be to the same place.
#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "simulate/program.h"

namespace coalcheck::timing {

class WarpClock {
 public:
  // `load_registers` is how many registers may be waiting for loads at once.
  WarpClock(const simulate::Program& program, uint32_t load_registers);

  // Every op, and then the requests that it makes. `instructions` is how many it becomes.
  void execute(const simulate::MicroOp& op, uint32_t op_index, float instructions, float latency);
  // Each returns the request's round. `read_only` promises that the kernel doesn't write what is loaded.
  uint32_t load(bool local, uint32_t width_bytes, bool read_only);
  uint32_t store(bool local);
  // For an atomic, after `store`. The warp waits only if it uses the old value.
  uint32_t update(uint32_t store_round);
  void use_shared(Op op);
  // Waits for asynchronous copies, but for this many groups of them.
  void wait_for_copies(uint32_t groups_left);

  // Of the last op.
  bool works_on_data() const { return start_.from_load; }
  bool address_varies() const { return ready_[op_->ins.front()].varies; }
  bool address_follows_block() const { return ready_[op_->ins.front()].follows_block; }

  uint32_t rounds() const { return std::max(rounds_, latest_.round); }
  float chain() const { return std::max(latest_.time, floor_.time + issued_); }

 private:
  struct Moment {
    uint32_t round = 0;
    float time = 0;
    bool from_load = false;
    bool varies = false;         // As far as a compiler can tell, it may differ from lane to lane.
    bool follows_block = false;  // It may differ from block to block.
  };

  void pass_branch(uint32_t op_index);

  const uint32_t load_registers_;
  std::vector<Moment> ready_;  // By slot.
  const simulate::MicroOp* op_ = nullptr;
  Moment start_;                                 // Of the last op.
  Moment floor_;                                 // Before which nothing more can start.
  Moment latest_;                                // The latest start of any op.
  float issued_ = 0;                             // The time taken to issue the instructions since `floor_`.
  std::array<uint32_t, 2> last_store_rounds_{};  // To global memory, and to local.
  float last_shared_store_time_ = 0;
  uint32_t rounds_ = 0;
  uint32_t registers_in_flight_ = 0;
  uint32_t iterations_ = 0;
  uint32_t waits_ = 0;
};

}  // namespace coalcheck::timing
