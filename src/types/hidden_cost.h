// What was seen of a cost that sectors don't show. src/trials finds these, and src/wording says them.
#pragma once

#include <cstdint>
#include <variant>

#include "types/request.h"

namespace coalcheck::hidden {

struct NarrowAccess {
  uint32_t width_bytes = 0;
  uint32_t factor = 0;  // How many elements a thread should take.
  bool loads = false;
  bool shifted = false;  // Some loads start inside a sector, as those of a stencil do.
};

struct IdleLanes {
  double lanes = 0;        // That take part in an average request.
  bool by_branch = false;  // They lie anywhere in the warp, and not at the start of a short row.
};

// Blocks smaller than a warp, or so brief that the GPU can't start them fast enough.
struct TinyBlocks {
  Dim3 block;
  Dim3 better_block;
  Dim3 better_grid;
};

enum class AtomicUse : uint8_t {
  sum,     // Or unknown.
  ticket,  // A sum whose old value is used, as to claim a place in a list.
  other,   // Such as a maximum, or a loop of compare-and-swap.
};

struct SameAddress {
  double lanes = 0;  // At each address of an average request. About one where only warps meet.
  AtomicUse use = AtomicUse::sum;
};

struct ConstantDivergence {
  double addresses = 0;  // In an average request.
};

struct PrivateArray {
  uint32_t bytes = 0;         // Of each thread. Zero if unknown.
  bool may_be_table = false;  // All lanes store to the same elements, as where it is initialised.
};

struct Spills {
  uint32_t registers = 0;
  uint32_t bytes = 0;  // Of each thread.
};

// Bank conflicts where an asynchronous copy lands.
struct LandingConflict {
  double wavefronts = 0;
  double ideal_wavefronts = 0;
  uint32_t width_bytes = 0;
  uint64_t row_bytes = 0;  // From one lane to the next. Zero if they aren't evenly spaced.
};

struct FewWarps {
  enum class Because { few_blocks, registers, shared_memory };
  Because because = Because::few_blocks;
  uint32_t warps = 0;  // In an SM.
  uint32_t most_warps = 0;
  // The blocks, a thread's registers or a block's bytes: as they are, and as they should be.
  uint32_t amount = 0;
  uint32_t better_amount = 0;
  uint32_t threads = 0;  // In a block.
  // For too few blocks: the threads that each should have, and the GPU's SMs.
  uint32_t better_threads = 0;
  uint32_t sms = 0;
};

}  // namespace coalcheck::hidden

namespace coalcheck {

using HiddenCost = std::variant<hidden::NarrowAccess, hidden::IdleLanes, hidden::TinyBlocks,
                                hidden::SameAddress, hidden::ConstantDivergence, hidden::PrivateArray,
                                hidden::Spills, hidden::LandingConflict, hidden::FewWarps>;

}  // namespace coalcheck
