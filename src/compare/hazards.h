// Finds races among the threads of a block, and reads of shared memory that nobody wrote.
//
// The interpreter runs warps in one order, in which a missing barrier may do no harm. So this doesn't look at
// values. It checks that a barrier lies between any two accesses that conflict, which holds for every order.
#pragma once

#include <set>
#include <tuple>
#include <unordered_map>

#include "simulate/observer.h"
#include "types/comparison.h"

namespace coalcheck::compare {

// What the finders of one launch share.
class Hazards {
 public:
  explicit Hazards(const simulate::Program& lowered);

  // Once for each kind and pair of lines. `earlier` is the other site of a race.
  void add(HazardKind kind, const simulate::RequestEvent& request, uint32_t lane, uint32_t earlier);

  enum class Sync : uint8_t { none, warp, block };
  bool has(Sync sync) const;

  const simulate::Program& program;
  std::vector<bool> are_volatile;    // By site.
  std::vector<Sync> syncs;           // By op.
  uint32_t cell_bytes = kBankBytes;  // One, if any access is narrower than a word.
  // False if the kernel has barriers for part of a block, mbarriers, clusters or bulk copies.
  bool can_check = true;
  // Global memory is slower to check, so only the kernel's first accesses are.
  int64_t global_accesses_left = 1 << 20;
  std::vector<Hazard> found;

 private:
  std::set<std::tuple<HazardKind, uint32_t, uint32_t>> known_;
};

// For one block at a time.
class HazardFinder {
 public:
  explicit HazardFinder(Hazards& hazards) : hazards_(hazards) {}

  void start_block();
  void executing(const simulate::OpEvent& event);
  void requested(const simulate::RequestEvent& request);

 private:
  // Three words, which a copy moves whole.
  struct Access {
    uint64_t epoch = 0;       // The thread's, at the time. Zero for no access.
    uint64_t warp_clock = 0;  // Its warp's.
    uint64_t site : 32 = 0;
    uint64_t thread : 30 = 0;
    uint64_t is_atomic : 1 = 0;
    uint64_t is_volatile : 1 = 0;
  };
  // Two readers are enough to find one that a writer conflicts with.
  struct Cell {
    Access write;
    Access read;
    Access other_read;
  };

  // Of two accesses in one epoch.
  std::optional<HazardKind> conflict(const Access& earlier, Access now) const;
  template <bool IsShared, bool IsLoad>
  void touch_all(const simulate::RequestEvent& request);
  template <bool IsShared, bool IsLoad>
  void touch(Cell& cell, Access now, const simulate::RequestEvent& request, uint32_t lane);

  static constexpr size_t kMostThreads = 1024;
  Hazards& hazards_;
  std::vector<Cell> cells_;
  std::unordered_map<uint64_t, Cell> global_cells_;  // By the address of an access.
  // A thread's epoch rises at each barrier of the block. A new block starts above all earlier epochs, so
  // that the cells needn't be cleared.
  uint64_t first_epoch_ = 0;
  std::array<uint64_t, kMostThreads> epochs_{};
  // A warp's clock rises whenever some of its lanes synchronise, and those lanes note the new time.
  std::array<uint64_t, kMostThreads / kWarpSize> warp_clocks_{};
  std::array<uint64_t, kMostThreads> synced_at_{};
};

}  // namespace coalcheck::compare
