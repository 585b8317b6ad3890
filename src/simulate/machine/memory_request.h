// The one way from a kernel's addresses to host memory. It checks each address, and counts the request.
#pragma once

#include "simulate/machine/block.h"

namespace coalcheck::simulate {

// How an instruction addresses memory.
struct MemoryOperand {
  ptx::StateSpace space = ptx::StateSpace::generic;
  coalcheck::Op op = coalcheck::Op::load;
  uint32_t size_bytes = 0;  // A power of two, up to kMaxAccessBytes.
  int64_t offset = 0;
  Width address_width = Width::wide;
  bool polls = false;       // Volatile or atomic: it may be waiting for another thread.
  bool in_frame = false;    // A function's parameter, which the machine code keeps in registers.
  uint32_t first_site = 0;  // In Program::sites.
  uint32_t site_count = 0;
};

inline constexpr uint32_t kMaxAccessBytes = 32;

// The ends of the sentence "thread … of block …" for an access that can't be made.
std::string describe_invalid_access(Block& block, const MemoryOperand& operand, uint64_t address);
std::string describe_out_of_memory(const Region& region);

class MemoryRequest {
 public:
  // `only_zeros` promises that nothing but zeros will be stored, so that no page need be created.
  MemoryRequest(Warp& warp, const Op& op, const MemoryOperand& operand, Slot address, LaneMask active,
                bool only_zeros = false);

  // Every lane has somewhere to read or write `size_bytes`: inactive ones, a place that nothing else uses.
  std::byte* at(uint32_t lane) const { return data_[lane]; }
  uint64_t address(uint32_t lane) const { return addresses_[lane]; }

  // Counts a request to global memory that moves nothing, for the buffer that `lane` points into.
  void count_empty(uint32_t lane);
  // Corrects the count of this load for being copied to `target` past L1.
  void count_as_bypassing(const MemoryRequest& target);

  // These are for ops that the warp tracks. `offset` and `size_bytes` pick a part of each lane's access.
  Taint taint(uint32_t offset, uint32_t size_bytes) const;
  void mark(uint32_t offset, uint32_t size_bytes, Taint taint);
  // The source that stands for the region's own contents, if all lanes are at one address.
  Sources counter_source() const;

 private:
  LaneMask resolve_scratch(uint32_t window, LaneMask lanes);
  LaneMask resolve_global(Region& region, LaneMask lanes, bool only_zeros);
  void find_pages(Region& region, LaneMask lanes, uint64_t differing_bits, bool create);
  void find_marks(Region& region, LaneMask lanes);
  void note_use(Region& region) const;
  // The lanes whose access lies within `size_bytes` from `base`. Leaves their offsets from it in `offsets_`.
  LaneMask within(uint64_t base, uint64_t size_bytes, LaneMask lanes);
  void count(uint32_t region, LaneMask lanes);
  // Reports an invalid address. If missing data led to it, returns the lanes that go nowhere instead.
  LaneMask reject(uint32_t lane);

  Warp& warp_;
  const Op& op_;
  const MemoryOperand& operand_;
  const LaneMask active_;
  const Taint address_taint_;
  const bool tracked_;
  alignas(32) Lanes<uint64_t> addresses_;  // Generic.
  alignas(32) Lanes<uint64_t> offsets_;
  alignas(32) Lanes<std::byte*> data_;
  Lanes<Mark*> marks_;  // Null where a lane's bytes have no marks of their own, but those of `unmarked_`.
  Lanes<Sources> unmarked_;
  alignas(32) std::array<std::byte, kMaxAccessBytes> nowhere_{};
};

}  // namespace coalcheck::simulate
