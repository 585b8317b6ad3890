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
    const bool may_be_shared = program.places[site.place].instruction->space() != ptx::StateSpace::global;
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

std::optional<HazardKind> HazardFinder::conflict(const Access& earlier, const Access& now) const {
  if (earlier.epoch != now.epoch || earlier.thread == now.thread || (earlier.is_atomic && now.is_atomic)) {
    return std::nullopt;
  }
  if (earlier.thread / kWarpSize != now.thread / kWarpSize) return HazardKind::race;
  // Volatile accesses are the old way to write warp-synchronous code. Lanes that store to one word in the
  // same instruction are usually setting a flag.
  const bool met = std::min(synced_at_[earlier.thread], synced_at_[now.thread]) > earlier.warp_clock;
  if (met || earlier.is_volatile || now.is_volatile || earlier.site == now.site) return std::nullopt;
  return HazardKind::warp_race;
}

void HazardFinder::touch(Cell& cell, const Access& now, const simulate::RequestEvent& request,
                         uint32_t lane) {
  const bool is_shared = request.space == simulate::MemorySpace::shared;
  const bool is_load = request.site.op == Op::load;
  const auto check = [&](const Access& earlier) {
    const std::optional<HazardKind> kind = conflict(earlier, now);
    if (kind && (is_shared || kind == HazardKind::race)) {
      hazards_.add(is_shared ? *kind : HazardKind::global_race, request, lane, earlier.site);
    }
  };
  if (is_shared && request.site.op != Op::store && cell.write.epoch < first_epoch_) {
    hazards_.add(HazardKind::unwritten_read, request, lane, now.site);
  }
  // Warps that store to one word of global memory usually store the same result.
  if (is_shared || is_load) check(cell.write);
  if (!is_load) {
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

void HazardFinder::requested(const simulate::RequestEvent& request) {
  const bool is_shared = request.space == simulate::MemorySpace::shared;
  if (!is_shared && (request.buffer == nullptr || hazards_.global_accesses_left <= 0)) return;
  const bool is_atomic = request.site.op == Op::atomic;
  const bool is_volatile = hazards_.program.places[request.site.place].instruction->has("volatile");
  if (!is_shared && (is_atomic || is_volatile)) return;
  for (const uint32_t lane : EachLane{request.active}) {
    const auto thread = static_cast<uint16_t>(request.warp * kWarpSize + lane);
    const Access now{epochs_[thread], warp_clocks_[request.warp], request.site_index, thread, is_atomic,
                     is_volatile};
    const uint64_t offset = request.offsets[lane];
    if (!is_shared) {
      --hazards_.global_accesses_left;
      touch(global_cells_[simulate::region_address(request.region) + offset], now, request, lane);
      continue;
    }
    const uint64_t end = (offset + request.site.width_bytes - 1) / hazards_.cell_bytes + 1;
    if (end > cells_.size()) cells_.resize(end);
    for (Cell& cell : std::span(cells_).first(end).subspan(offset / hazards_.cell_bytes)) {
      touch(cell, now, request, lane);
    }
  }
}

}  // namespace coalcheck::compare
