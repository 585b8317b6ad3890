// The general path from a kernel's addresses to host memory. It checks each lane's address, and notifies the
// observers. plain_request.h has the fast path for ordinary loads and stores.
#pragma once

#include "simulate/machine/block.h"
#include "types/rules.h"

namespace coalcheck::simulate {

// How an instruction addresses memory.
struct MemoryOperand {
  ptx::StateSpace space = ptx::StateSpace::generic;
  Op op = Op::load;
  uint32_t size_bytes = 0;  // A power of two, up to kMaxAccessBytes.
  int64_t offset = 0;
  Width address_width = Width::wide;
  bool polls = false;       // Volatile or atomic: it may be waiting for another thread.
  bool in_frame = false;    // A function's parameter, which the machine code keeps in registers.
  uint32_t first_site = 0;  // In Program::sites.
  uint32_t site_count = 0;

  // Where the operand's state space starts among generic addresses.
  uint64_t window() const {
    if (space == ptx::StateSpace::shared) return region_address(kSharedWindow);
    return space == ptx::StateSpace::local ? region_address(kLocalWindow) : 0;
  }
  // `base` is the value of the address register.
  uint64_t generic_address(uint64_t base) const { return window() + base + offset; }
  uint64_t generic_address(uint32_t base) const {
    return window() + static_cast<int32_t>(base + static_cast<uint32_t>(offset));
  }
};

inline constexpr uint64_t kWorkPerRequest = 16;  // For RunLog::work.
// A GPU maps its memory in pieces of 2 MiB, and gives an SM more shared memory than a block asks for. So a
// load that is at most this far out of bounds is taken not to fault.
inline constexpr uint64_t kHarmlessBytes = 64 << 10;

// Both complete the message "thread … of block …". `whole_bytes` is the size of a larger copy, if any.
std::string describe_invalid_access(Block& block, const MemoryOperand& operand, uint64_t address,
                                    uint64_t whole_bytes = 0);
std::string describe_out_of_memory(const Region& region, OutOfMemory full);
[[noreturn]] void fault_out_of_memory(const Warp& warp, const MicroOp& op, LaneMask lanes,
                                      const Region& region, OutOfMemory full);

inline MemorySpace space_of(const Region& region) {
  return region.constant ? MemorySpace::constant : MemorySpace::global;
}

// The fields of a RequestEvent that are the same for all sites of an operand.
struct Announcement {
  MemorySpace space;
  uint32_t region;
  const launch::Buffer* buffer;
  LaneMask lanes;
  uint32_t missing_data = 0;
  uint32_t missing_step_bytes = 0;
  const Lanes<uint64_t>* bypass_targets = nullptr;
  uint64_t layout = 0;
  Repeats** repeats = nullptr;
};

// Tells the observers of a request at each site of the operand.
inline void announce_sites(const Warp& warp, const MemoryOperand& operand, Announcement what,
                           LaneOffsets offsets) {
  const LaneMask uncombined = what.lanes;
  for (uint32_t index = operand.first_site; index < operand.first_site + operand.site_count; ++index) {
    const MemorySite& site = warp.block.program.sites[index];
    const LaneOffsets shifted{offsets.start + site.shift_bytes, offsets.distances};
    if (site.combines_lanes && what.space == MemorySpace::shared) {
      what.lanes = first_at_each_address(offsets.distances, what.lanes);
    }
    const RequestEvent event{warp.index,
                             index,
                             site,
                             what.space,
                             what.region,
                             what.buffer,
                             what.lanes,
                             uncombined,
                             shifted,
                             what.missing_data,
                             what.missing_step_bytes,
                             what.bypass_targets,
                             what.layout,
                             what.repeats};
    for (Observer* observer : warp.block.observers) observer->requested(event);
  }
}

class MemoryRequest;

// For the load of a cp.async.
struct Copied {
  const Lanes<uint32_t>* sizes_bytes = nullptr;  // How much of its access each lane really reads.
  const MemoryRequest* bypass_target = nullptr;  // If it bypasses L1, its store to shared memory.
};

class MemoryRequest {
 public:
  // `only_zeros` promises that nothing but zeros will be stored, so that no page need be created.
  MemoryRequest(Warp& warp, const MicroOp& op, const MemoryOperand& operand, Slot address, LaneMask active,
                bool only_zeros = false, const Copied& copied = {});

  // The host address of the lane's bytes. Inactive lanes get scratch space, so callers needn't test.
  std::byte* at(uint32_t lane) const { return data_[lane]; }
  uint64_t address(uint32_t lane) const { return addresses_[lane]; }
  // Whether a lane is in managed or pinned memory, which the program's threads may be using.
  bool reaches_host() const { return reaches_host_; }

  // Reports a request with no active lanes to the observers, for the global buffer that `lane` points into.
  void announce_empty(uint32_t lane);

  // Read and set the taint of `size_bytes` at `offset` in each lane's access. Only for tracked ops.
  Taint taint(uint32_t offset, uint32_t size_bytes) const;
  void mark(uint32_t offset, uint32_t size_bytes, Taint taint);
  // The region's own missing-data bit if all lanes are at one address, as for an atomic counter. Else zero.
  Sources counter_source() const;

 private:
  static void resolve(MemoryRequest& request, Slot address, bool only_zeros);
  void resolve_lanes(Slot address, bool only_zeros);
  LaneMask resolve_shared(LaneMask lanes);
  LaneMask resolve_local(LaneMask lanes);
  LaneMask resolve_global(Region& region, LaneMask lanes, bool only_zeros);
  void find_pages(Region& region, LaneMask lanes, uint64_t differing_bits, bool create);
  void find_marks(Region& region, LaneMask lanes);
  // If lane `first` goes through a null pointer, redirects all such lanes to the op's stand-in, if any.
  [[gnu::noinline]] bool move_to_stand_in(uint32_t first, LaneMask lanes);
  // If lane `first` has a host address in managed or pinned memory, translates all lanes in that buffer.
  [[gnu::noinline]] bool move_from_host(uint32_t first, LaneMask lanes);
  // Those of `lanes` that load across the region's end, and get the bytes before it.
  [[gnu::noinline]] LaneMask find_partial(const Region& region, uint32_t index, LaneMask lanes);
  // Whether a GPU would carry on after this invalid access. If so, the Host is told.
  bool tolerates(uint32_t lane);
  bool is_at_one_address() const;
  // The lanes whose access lies within `size_bytes` from `base`. Leaves their offsets from it in `offsets_`.
  LaneMask within(uint64_t base, uint64_t size_bytes, LaneMask lanes);
  void announce(MemorySpace space, uint32_t region, const launch::Buffer* buffer, LaneMask lanes);
  // Faults for an invalid address, unless it is harmless or from missing data. Returns the lanes to skip.
  [[gnu::noinline]] LaneMask reject(uint32_t lane);

  Warp& warp_;
  const MicroOp& op_;
  const MemoryOperand& operand_;
  const LaneMask active_;
  const Taint address_taint_;
  const bool tracked_;
  const Copied copied_;
  bool strayed_ = false;
  bool reaches_host_ = false;
  alignas(32) Lanes<uint64_t> addresses_;  // Generic.
  alignas(32) Lanes<uint64_t> offsets_;
  alignas(32) Lanes<std::byte*> data_;
  Lanes<Mark*> marks_;  // Null where a lane's bytes have no marks, in which case `unmarked_` has their taint.
  Lanes<Sources> unmarked_;
  alignas(32) std::array<std::byte, kMaxAccessBytes> nowhere_{};
  alignas(32) std::array<std::byte, kMaxAccessBytes> partial_;
};

}  // namespace coalcheck::simulate
