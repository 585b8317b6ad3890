// How to watch a kernel execute. The interpreter only computes, and reports what each warp does to its
// observers. Every measurement is an Observer, including the counting of sectors.
//
// Each worker thread has its own observers, so they need no locks. An observer sees one block at a time, with
// that block's warps interleaved. An event and what it refers to are valid only during the call.
#pragma once

#include "launch/launch.h"
#include "simulate/program.h"
#include "simulate/repeats.h"

namespace coalcheck::simulate {

struct BlockEvent {
  uint64_t ordinal = 0;  // The block's place in the order of execution, over all workers.
  Dim3 position;         // blockIdx
  uint32_t warps = 0;
};

// A kernel's parameters and the arguments of calls are in none of these, as the machine keeps them elsewhere.
enum class MemorySpace : uint8_t { global, shared, local, constant };

// An offset for each lane, as a common start and each lane's distance from it.
struct LaneOffsets {
  uint64_t operator[](uint32_t lane) const { return start + distances[lane]; }
  Lanes<uint64_t> all() const {
    Lanes<uint64_t> offsets;
    for (uint32_t lane = 0; lane < kWarpSize; ++lane) offsets[lane] = (*this)[lane];
    return offsets;
  }

  uint64_t start;
  const Lanes<uint64_t>& distances;
};

// One warp executes one memory instruction of the machine code. If its lanes point into several regions, each
// region gets an event of its own.
struct RequestEvent {
  uint32_t warp;  // Within the block.
  uint32_t site_index;
  const MemorySite& site;  // Program::sites[site_index], which has the kind of access and its width.
  MemorySpace space;
  uint32_t region;  // The buffer's or variable's number. Shared and local memory are one region each.
  // Null in shared and local memory, and if the pointer itself came from data that wasn't given.
  const launch::Buffer* buffer;
  // The lanes that access memory. Zero for an asynchronous copy that reads nothing. For a shared-memory
  // atomic with MemorySite::combines_lanes, only the first lane at each address.
  LaneMask active;
  LaneMask uncombined;  // The same, but with all lanes of such an atomic.
  // For active lanes, bytes from the start of the buffer, of shared memory or of the lane's local memory.
  LaneOffsets offsets;
  // Nonzero if an address derives from data that wasn't given. It has a bit for each such buffer.
  uint32_t missing_data;
  // If other data would shift all lanes equally, the shift is a multiple of this power of two. Otherwise 0.
  uint32_t missing_step_bytes;
  // Where in shared memory each lane's bytes go, if this is the load of a copy that bypasses L1. Else null.
  const Lanes<uint64_t>* bypass_targets;
  // Requests with equal `layout` have the same active lanes and `offsets.distances`. Zero if unknown.
  uint64_t layout;
  // If not null, the observer may store its Repeats for this site and region here (see repeats.h). They must
  // live until the launch ends.
  Repeats** repeats;
};

// One warp is about to execute one op. The op's requests follow.
struct OpEvent {
  uint32_t warp;
  uint32_t op_index;
  const MicroOp& op;  // Program::ops[op_index]. Program::instruction_of gives its PTX.
  LaneMask active;    // Zero if the op's guard holds in no lane.
};

// The copy engine (TMA) moves consecutive bytes of global memory. A tensor's box takes an event for each row.
struct BulkEvent {
  uint32_t warp;
  uint32_t op_index;
  Op op;
  const launch::Buffer& buffer;
  uint64_t offset;
  uint64_t size_bytes;
};

// An observer throws this from `requested` or `executing` to abandon the block. The next block then starts.
struct EndBlock {};

class Observer {
 public:
  virtual ~Observer() = default;

  virtual void block_started(const BlockEvent& /*block*/) {}
  // The shared side of an asynchronous copy comes just before its global side.
  virtual void requested(const RequestEvent& /*request*/) {}
  // The next five are called only if `wants_ops`, which is asked once. A call for each op slows execution
  // markedly.
  virtual void executing(const OpEvent& /*event*/) {}
  virtual void moved_in_bulk(const BulkEvent& /*bytes*/) {}
  // A bulk copy into shared memory has all its bytes. `barrier` is the offset of its mbarrier.
  virtual void delivered(uint32_t /*warp*/, uint32_t /*barrier*/) {}
  // A warp found that a phase of this mbarrier was over.
  virtual void passed(uint32_t /*warp*/, uint32_t /*barrier*/) {}
  // After the request of an atomic: the lanes that changed their word.
  virtual void updated(LaneMask /*changed*/) {}
  virtual bool wants_ops() const { return false; }
  // `complete` is false after EndBlock.
  virtual void block_ended(bool /*complete*/) {}
};

}  // namespace coalcheck::simulate
