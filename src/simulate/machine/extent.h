// A contiguous range of bytes that one lane accesses through the copy engine (TMA) or the texture unit. It is
// checked like a MemoryRequest, but makes no request, since no coalescing rule applies.
#pragma once

#include <span>

#include "simulate/machine/block.h"

namespace coalcheck::simulate {

struct Requester {
  Requester(Warp& its_warp, const MicroOp& its_op, uint32_t its_lane);

  // This lane's value of the op's `n`th input. T must match the input's width: 4 or 8 bytes.
  template <class T>
  T input(size_t n) const {
    return warp.registers.lanes<T>(op.ins[n])[lane];
  }
  [[noreturn]] void fault(const std::string& what, ExitCode code = ExitCode::bad_input) const {
    warp.fault(op, lane, what, code);
  }

  Warp& warp;
  const MicroOp& op;
  uint32_t lane;
  Sources steering = 0;  // The taint of its address operands.
};

class Extent {
 public:
  // `address` is generic. Faults unless the bytes lie in shared memory or in one region, at a multiple of
  // `alignment_bytes`. If a bad address came from missing data, reads give zeros and writes are dropped.
  Extent(const Requester& by, Op op, uint64_t address, uint64_t size_bytes, uint32_t alignment_bytes = 1);

  // Tells the observers that the copy engine moves it, if it lies in global memory.
  void announce(Op op) const;

  // `bytes` has the extent's size.
  void read(std::span<std::byte> bytes) const;
  void write(std::span<const std::byte> bytes);
  // Empty unless it lies in shared memory.
  std::span<std::byte> shared_bytes() const;

  // Read and set the bytes' taint, which includes the address's. No-ops if the op isn't tracked.
  Sources sources() const;
  void mark(Sources sources);

 private:
  // Calls `each(page index, offset in the page, offset in the extent, length)` for each page touched.
  template <class Each>
  void for_each_page(Each each) const;
  void reject(Op op, uint64_t address, uint64_t size_bytes) const;

  const Requester& by_;
  Scratch* shared_ = nullptr;
  Region* region_ = nullptr;
  uint64_t offset_ = 0;
  uint64_t size_bytes_ = 0;  // Of the part that is valid.
};

}  // namespace coalcheck::simulate
