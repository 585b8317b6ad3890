// Tracks a warp's data dependencies, to put its requests in the order in which the caches would see them.
// Loads that don't depend on each other form a "round", and warps take turns by rounds.
//
// ptxas hoists loads, so a load starts as soon as its address is known. It can't move above a branch, a
// barrier or a store that may alias it.
#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "simulate/program.h"

namespace coalcheck::timing {

class LoadOrder {
 public:
  // `load_registers` is how many registers may be waiting for loads at once.
  LoadOrder(const simulate::Program& program, uint32_t load_registers);

  // Call this for every op, then those below for its requests. A move, for one, `is_free`.
  void execute(const simulate::MicroOp& op, uint32_t op_index, bool is_free);
  // Each returns the request's round. `read_only` promises that the kernel doesn't write what is loaded.
  uint32_t load(bool local, uint32_t width_bytes, bool read_only);
  uint32_t store(bool local);
  // For an atomic, after `store`. The warp waits only if it uses the old value.
  uint32_t update(uint32_t store_round);
  uint32_t use_shared();
  // After a wait for asynchronous copies, or a copy in bulk.
  uint32_t start_round() { return floor_ = ++rounds_; }

  // These three describe the last op executed.
  bool works_on_data() const { return start_.from_load; }
  bool address_varies() const { return ready_[op_->ins.front()].varies; }
  bool address_follows_block() const { return ready_[op_->ins.front()].follows_block; }

 private:
  struct Moment {
    uint32_t round = 0;
    bool from_load = false;
    bool varies = false;         // As far as a compiler can tell, it may differ from lane to lane.
    bool follows_block = false;  // It may differ from block to block.
  };

  void pass_branch(uint32_t op_index);

  const uint32_t load_registers_;
  std::vector<Moment> ready_;  // By slot.
  const simulate::MicroOp* op_ = nullptr;
  Moment start_;                                 // Of the last op.
  uint32_t floor_ = 0;                           // No later op can start before this round.
  uint32_t latest_ = 0;                          // The latest round in which any op started.
  std::array<uint32_t, 2> last_store_rounds_{};  // To global memory, and to local.
  uint32_t rounds_ = 0;
  uint32_t registers_in_flight_ = 0;
  uint32_t iterations_ = 0;
};

}  // namespace coalcheck::timing
