#include "simulate/lower/shortcuts.h"

#include <algorithm>
#include <utility>

#include "simulate/lower/homes.h"

namespace coalcheck::simulate {
namespace {

uint16_t one_more(uint16_t count) { return static_cast<uint16_t>(std::min(count + 1, UINT16_MAX)); }

void count_ops_ahead(std::vector<MicroOp>& ops) {
  decltype(MicroOp::straight_ops) straight_ops{};
  uint16_t before_shared_store = 0;
  for (size_t index = ops.size(); index-- > 0;) {
    MicroOp& op = ops[index];
    const bool keeps_paths = op.role != Role::control && op.role != Role::exchange;
    for (size_t first_untracked = 0; first_untracked < straight_ops.size(); ++first_untracked) {
      const bool straight =
          keeps_paths && op.guard == kAlways && static_cast<size_t>(op.tracking) >= first_untracked;
      straight_ops[first_untracked] = straight ? one_more(straight_ops[first_untracked]) : 0;
    }
    op.straight_ops = straight_ops;
    before_shared_store =
        (op.writes_cells & kSharedCells) != 0 ? 0 : one_more(keeps_paths ? before_shared_store : 0);
    op.ops_before_shared_store = before_shared_store;
  }
}

// Unrolled loops, structs and arrays with one index make many accesses with one key. In one stretch they have
// the same lanes, unless they have guards.
void share_layouts(Program& program) {
  const std::vector<bool> starts = find_stretch_starts(program);
  std::multimap<Slot, const RoutePlan*> by_key;  // While the register keeps its value.
  for (size_t index = 0; index < program.ops.size(); ++index) {
    const MicroOp& op = program.ops[index];
    if (starts[index]) by_key.clear();
    if (op.route != kNoRoute) {
      RoutePlan& plan = program.routes[op.route];
      plan.address = {op.ins[0], op.in_widths[0]};
      const auto [first, end] = by_key.equal_range(plan.key.slot);
      const auto earlier = std::find_if(first, end, [&](const auto& entry) {
        const RoutePlan& other = *entry.second;
        return other.key == plan.key && other.size_bytes == plan.size_bytes &&
               other.address.width == plan.address.width;
      });
      const bool shares = op.guard == kAlways && earlier != end;
      plan.layout = shares ? earlier->second->layout : program.layout_count++;
      if (op.guard == kAlways && !shares) by_key.emplace(plan.key.slot, &plan);
    }
    for (const Slot out : op.outs) by_key.erase(out);
  }
}

}  // namespace

void add_shortcuts(Program& program) {
  const auto home_of = [&](Slot slot) { return program.homes.of_slot[slot]; };
  for (MicroOp& op : program.ops) {
    if (!op.outs.empty()) op.first_out = home_of(op.outs[0]);
    const std::span first_ins = std::span(op.ins).first(std::min(op.ins.size(), op.first_ins.size()));
    std::ranges::transform(first_ins, op.first_ins.begin(), home_of);
    program.kept_before.push_back(static_cast<uint32_t>(program.kept_ops.size()));
    if (op.elision == Elision::none) program.kept_ops.push_back(&op);
  }
  count_ops_ahead(program.ops);
  share_layouts(program);
}

}  // namespace coalcheck::simulate
