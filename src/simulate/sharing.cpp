#include "simulate/sharing.h"

#include <algorithm>
#include <cstring>

namespace coalcheck::simulate {

std::optional<std::set<uint32_t>> regions_of(const GlobalUse& use, const Program& program,
                                             GlobalMemory& memory) {
  using Kind = PointerOrigin::Kind;
  std::set<uint32_t> regions;
  bool is_traced = false;
  for (const PointerOrigin origin : use.origins) {
    if (origin.may_point_anywhere()) return std::nullopt;
    if (origin.kind == Kind::variable) regions.insert(memory.variable_region(program.module, origin.index));
    uint64_t address = 0;
    if (origin.kind == Kind::parameter) {
      std::memcpy(&address, &memory.parameters()[origin.index], sizeof address);
    }
    address = memory.from_host(address);
    if (memory.find(address) != nullptr) regions.insert(static_cast<uint32_t>(region_of(address)));
    // A null argument is a pointer that the kernel had better not use.
    is_traced |= address == 0 || !regions.empty();
  }
  return is_traced ? std::optional(regions) : std::nullopt;
}

Sharing find_sharing(const Program& program, GlobalMemory& memory) {
  std::set<uint32_t> written;
  bool writes_anywhere = false;
  for (const auto& [op, use] : program.global_uses) {
    if (!use.writes) continue;
    const auto regions = regions_of(use, program, memory);
    if (regions) written.insert(regions->begin(), regions->end());
    writes_anywhere |= !regions;
  }
  const auto is_written = [&](uint32_t region) { return writes_anywhere || written.contains(region); };
  Sharing sharing = program.allocates ? Sharing::may_read : Sharing::none;  // Blocks share the heap.
  for (const auto& [op, use] : program.global_uses) {
    if (!use.reads_to_steer) continue;
    const auto regions = regions_of(use, program, memory);
    if (regions ? std::ranges::any_of(*regions, is_written) : writes_anywhere || !written.empty()) {
      sharing = std::max(sharing, use.may_wait ? Sharing::may_wait : Sharing::may_read);
    }
  }
  return sharing;
}

bool replays_on_results(const Program& program, Sharing sharing) {
  return sharing == Sharing::none && std::ranges::all_of(program.ops, [&](const MicroOp& op) {
           if (op.role == Role::memory) return program.instruction_of(op).is_any({"ld", "st"});
           return op.role != Role::compute || op.guard == kAlways || op.tracking == Tracking::never;
         });
}

}  // namespace coalcheck::simulate
