// An instruction of a kernel's machine code (SASS), with what the time model needs to know of it.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

namespace coalcheck {

struct MachineInstruction {
  enum class Kind : uint8_t {
    plain,     // It takes only an issue slot, as a float's multiply-add does.
    integer,   // Logic, shifts, comparisons and selections.
    multiply,  // Of 32-bit integers.
    wide_multiply,
    special,  // Roots, reciprocals, conversions and the like.
    doubles,
    shuffle,
    matrix,        // mma
    group_matrix,  // wgmma, which runs on while the warp does.
    await_matrix,
    load,  // From global memory or through a generic pointer. Atomics that return a value are loads too.
    swap,  // A compare-and-swap there.
    shared_swap,
    local_load,
    local_store,
    async_copy,
    commit_copies,
    await_copies,
    barrier,
    fence,  // For the whole GPU.
    branch,
    rare_branch,  // Taken only by a warp whose lanes failed to reconverge.
    call,
    end,  // Of the thread or the function.
  };

  uint32_t ptx_line = 0;           // Of the PTX instruction that it was made from, or else of one nearby.
  std::optional<uint32_t> target;  // Of a branch or a direct call: an index into the listing.
  uint16_t opcode = 0;
  Kind kind = Kind::plain;
  bool guarded = false;
  bool in_helper = false;    // Part of one of ptxas's own subroutines, such as a division's slow path.
  uint8_t words = 1;         // For local memory: what a lane moves, in 4 B.
  uint8_t left_pending = 0;  // For the two kinds that await: how many of the latest groups they don't.

  // ptxas schedules statically. After an instruction, a warp pauses for `stall_cycles`. One whose latency
  // varies holds a scoreboard until its result is there, and the first that needs the result awaits that.
  uint8_t stall_cycles = 0;
  uint8_t holds = 0;  // A bit for each scoreboard, as in `awaits`.
  uint8_t awaits = 0;

  bool operator==(const MachineInstruction&) const = default;
};

// A kernel's instructions, followed by those of the functions that it calls.
using Listing = std::vector<MachineInstruction>;

}  // namespace coalcheck
