// Tracks a warp's data dependencies, to estimate how long it would take with an SM to itself.
//
// A load's latency is known only after the cache model has run, so time is kept in two parts: "rounds" of
// loads that depend on each other, and the "chain", which is the critical path of the other instructions.
//
// ptxas hoists loads, so a load starts as soon as its address is known. It can't move above a branch, a
// barrier or a store that may alias it.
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

  // Call this for every op, then those below for its requests. `instructions` counts machine instructions.
  void execute(const simulate::MicroOp& op, uint32_t op_index, float instructions, float latency);
  // Each returns the request's round. `read_only` promises that the kernel doesn't write what is loaded.
  uint32_t load(bool local, uint32_t width_bytes, bool read_only);
  uint32_t store(bool local);
  // For an atomic, after `store`. The warp waits only if it uses the old value.
  uint32_t update(uint32_t store_round);
  void use_shared(Op op);
  // cp.async.wait_group: waits until at most this many groups of copies are pending.
  void wait_for_copies(uint32_t groups_left);

  // These three describe the last op executed.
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
  Moment floor_;                                 // No later op can start before this.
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
