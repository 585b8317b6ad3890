#include "compare/hazards.h"

#include <algorithm>

#include "simulate/machine/address_space.h"
#include "support/lists.h"

namespace coalcheck::compare {
namespace {

bool is_whole_block_barrier(const ptx::Instruction& instruction) {
  if (!instruction.is_any({"bar", "barrier"}) || instruction.has("cluster") || instruction.has("arrive")) {
    return false;
  }
  // A further operand is the number of threads that take part.
  return instruction.operands.size() == (instruction.has("red") ? 3 : 1);
}

}  // namespace

bool Hazards::has(Sync sync) const { return std::ranges::count(syncs, sync) != 0; }

Hazards::Hazards(const simulate::Program& lowered) : program(lowered), syncs(lowered.ops.size()) {
  for (size_t index = 0; index < syncs.size(); ++index) {
    const simulate::MicroOp& op = program.ops[index];
    const ptx::Instruction& instruction = program.instruction_of(op);
    if (!op.starts_instruction) continue;
    if (instruction.has("warp") || (instruction.has("sync") && !instruction.is_any({"bar", "barrier"}))) {
      syncs[index] = Sync::warp;  // Shuffles, votes and matrix instructions make their lanes meet too.
    } else if (is_whole_block_barrier(instruction)) {
      syncs[index] = Sync::block;
    } else if (instruction.is_any({"bar", "barrier", "mbarrier", "wgmma"}) || instruction.has("bulk")) {
      can_check = false;
    }
  }
  for (const simulate::MemorySite& site : program.sites) {
    const ptx::Instruction& instruction = *program.places[site.place].instruction;
    are_volatile.push_back(instruction.has("volatile"));
    const bool may_be_shared = instruction.space() != ptx::StateSpace::global;
    if (may_be_shared && site.width_bytes < kBankBytes) cell_bytes = 1;
  }
}

void Hazards::add(HazardKind kind, const simulate::RequestEvent& request, uint32_t lane, uint32_t earlier) {
  const uint32_t site = request.site_index;
  if (!known_.emplace(kind, site, earlier).second) return;
  const auto line_of = [&](uint32_t index) {
    const SourceLine& source = program.places[program.sites[index].place].source;
    return SourceLine{source.file, source.line};
  };
  std::string subject = request.buffer != nullptr ? request.buffer->name : "";
  const auto array = program.shared_variables.upper_bound(request.offsets[lane]);
  if (request.buffer == nullptr && array != program.shared_variables.begin()) {
    subject = std::prev(array)->second;
  }
  add_if_new(found, {kind, subject, line_of(site),
                     kind == HazardKind::unwritten_read ? SourceLine{} : line_of(earlier)});
}

void HazardFinder::start_block() {
  first_epoch_ = std::ranges::max(epochs_) + 1;
  epochs_.fill(first_epoch_);
  if (!global_cells_.empty()) global_cells_ = {};
}

void HazardFinder::executing(const simulate::OpEvent& event) {
  const Hazards::Sync sync = hazards_.syncs[event.op_index];
  if (sync == Hazards::Sync::none) return;
  const uint64_t now = ++warp_clocks_[event.warp];
  for (const uint32_t lane : EachLane{event.active}) {
    synced_at_[event.warp * kWarpSize + lane] = now;
    if (sync == Hazards::Sync::block) ++epochs_[event.warp * kWarpSize + lane];
  }
}

std::optional<HazardKind> HazardFinder::conflict(const Access& earlier, Access now) const {
  if (earlier.thread == now.thread || (earlier.is_atomic && now.is_atomic)) {
    return std::nullopt;
  }
  if (earlier.thread / kWarpSize != now.thread / kWarpSize) return HazardKind::race;
  // Volatile accesses are the old way to write warp-synchronous code. Lanes that store to one word in the
  // same instruction are usually setting a flag.
  const bool met = std::min(synced_at_[earlier.thread], synced_at_[now.thread]) > earlier.warp_clock;
  if (met || earlier.is_volatile || now.is_volatile || earlier.site == now.site) return std::nullopt;
  return HazardKind::warp_race;
}

template <bool IsShared, bool IsLoad>
[[gnu::always_inline]] inline void HazardFinder::touch(Cell& cell, Access now,
                                                       const simulate::RequestEvent& request, uint32_t lane) {
  const auto check = [&](const Access& earlier) {
    if (earlier.epoch != now.epoch) return;
    const std::optional<HazardKind> kind = conflict(earlier, now);
    if (kind && (IsShared || kind == HazardKind::race)) {
      hazards_.add(IsShared ? *kind : HazardKind::global_race, request, lane, earlier.site);
    }
  };
  if (IsShared && (IsLoad || now.is_atomic) && cell.write.epoch < first_epoch_) {
    hazards_.add(HazardKind::unwritten_read, request, lane, now.site);
  }
  // Warps that store to one word of global memory usually store the same result.
  if (IsShared || IsLoad) check(cell.write);
  if (!IsLoad) {
    check(cell.read);
    check(cell.other_read);
    cell.write = now;
    return;
  }
  // Of the two readers that could be kept, prefer one in another warp.
  const bool keeps_other = cell.other_read.epoch == now.epoch &&
                           cell.read.thread / kWarpSize == request.warp &&
                           cell.other_read.thread / kWarpSize != request.warp;
  if (cell.read.thread != now.thread && !keeps_other) cell.other_read = cell.read;
  cell.read = now;
}

template <bool IsShared, bool IsLoad>
void HazardFinder::touch_all(const simulate::RequestEvent& request) {
  const int cell_bits = std::countr_zero(hazards_.cell_bytes);
  Access now{.warp_clock = warp_clocks_[request.warp],
             .site = request.site_index,
             .is_atomic = request.site.op == Op::atomic,
             .is_volatile = hazards_.are_volatile[request.site_index]};
  if (!IsShared && (now.is_atomic || now.is_volatile)) return;
  for (const uint32_t lane : EachLane{request.active}) {
    now.thread = request.warp * kWarpSize + lane;
    now.epoch = epochs_[now.thread];
    const uint64_t offset = request.offsets[lane];
    if constexpr (IsShared) {
      const uint64_t end = ((offset + request.site.width_bytes - 1) >> cell_bits) + 1;
      if (end > cells_.size()) cells_.resize(end);
      for (uint64_t cell = offset >> cell_bits; cell < end; ++cell) {
        touch<true, IsLoad>(cells_[cell], now, request, lane);
      }
    } else {
      --hazards_.global_accesses_left;
      touch<false, IsLoad>(global_cells_[simulate::region_address(request.region) + offset], now, request,
                           lane);
    }
  }
}

void HazardFinder::requested(const simulate::RequestEvent& request) {
  const bool is_load = request.site.op == Op::load;
  if (request.space == simulate::MemorySpace::shared) {
    is_load ? touch_all<true, true>(request) : touch_all<true, false>(request);
  } else if (request.buffer != nullptr && hazards_.global_accesses_left > 0) {
    is_load ? touch_all<false, true>(request) : touch_all<false, false>(request);
  }
}

}  // namespace coalcheck::compare
