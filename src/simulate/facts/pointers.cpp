#include "simulate/facts/pointers.h"

#include <algorithm>
#include <deque>
#include <iterator>

#include "simulate/facts/control_flow.h"
#include "simulate/facts/data_flow.h"
#include "simulate/ptxas/register_facts.h"

namespace coalcheck::simulate {
namespace {

using Kind = PointerOrigin::Kind;
using Origins = std::vector<PointerOrigin>;

constexpr size_t kMostOrigins = 24;  // A value with more is unknown, which keeps the time linear.

// Whether an op's result can be the pointer that its `n`th input is, moved by some amount.
bool passes_pointer(const MicroOp& op, size_t n) {
  switch (op.arithmetic) {
    case Arithmetic::copy:
    case Arithmetic::add:
    case Arithmetic::minimum:
    case Arithmetic::maximum:
    case Arithmetic::bit_and:
    case Arithmetic::bit_or:
    case Arithmetic::bit_xor:
    case Arithmetic::select: return true;
    case Arithmetic::subtract: return n == 0;
    case Arithmetic::multiply_add: return n == 2;
    default: return false;
  }
}

bool is_scratch(ptx::StateSpace space) {
  return space == ptx::StateSpace::shared || space == ptx::StateSpace::local;
}

// Carries origins along the 64-bit values of a program.
class Tracer {
 public:
  explicit Tracer(const Program& program)
      : program_(program), flow_(program), passes_(flow_.graph.size()), origins_(flow_.graph.size()) {
    for (const auto& [variable, slot] : program.variable_addresses) add(slot, {{Kind::variable, variable}});
    for (uint32_t index = 0; index < program.ops.size(); ++index) connect(index);
    for (; !pending_.empty(); pending_.pop_front()) {
      for (const auto& [next, moves] : passes_[pending_.front()]) {
        Origins passed = origins_[pending_.front()];
        for (PointerOrigin& origin : passed) origin.moved |= moves;
        passed.erase(std::unique(passed.begin(), passed.end()), passed.end());
        add(next, passed);
      }
    }
  }

  const Origins& of(const MicroOp& op, Slot slot) const { return origins_[flow_.value(op, slot)]; }

 private:
  void connect(uint32_t index) {
    const MicroOp& op = program_.ops[index];
    for (size_t n = op.addresses; n < op.ins.size() && op.in_widths[1] == Width::wide; ++n) {
      for (const Cells cells : {kSharedCells, kLocalCells}) {
        if ((op.writes_cells & cells) != 0) {
          passes_[flow_.value(op, op.ins[n])].emplace_back(flow_.node_of(cells), false);
        }
      }
    }
    if (op.out_width != Width::wide) return;
    for (const Slot out : op.outs) connect_output(index, flow_.value(op, out));
  }

  void connect_output(uint32_t index, uint32_t output) {
    const MicroOp& op = program_.ops[index];
    const ptx::Instruction& instruction = program_.instruction_of(op);
    if (op.role == Role::memory) {
      for (const Cells cells : {kSharedCells, kLocalCells}) {
        if ((op.reads_cells & cells) != 0) passes_[flow_.node_of(cells)].emplace_back(output, false);
      }
      if (op.reads_cells == 0 || (op.reads_cells & kGlobalCells) != 0) add(output, {{Kind::loaded, index}});
    } else if (op.arithmetic == Arithmetic::parameter) {
      add(output, {{Kind::parameter, op.detail<uint32_t>()}});
    } else if (instruction.opcode == "mapa" ||
               (instruction.opcode == "cvta" && is_scratch(instruction.space()))) {
      add(output, {{Kind::scratch}});
    } else if (instruction.opcode == "mov" && op.arithmetic == Arithmetic::other) {
      add(output, {{Kind::unknown}});  // Packed from two 32-bit halves, as a shuffled pointer is.
    }
    for (size_t n = 0; n < op.ins.size(); ++n) {
      if (passes_pointer(op, n)) {
        passes_[flow_.value(op, op.ins[n])].emplace_back(output, op.arithmetic != Arithmetic::copy);
      }
    }
  }

  void add(uint32_t value, const Origins& more) {
    const Origins unknown = {{Kind::unknown}};
    if (origins_[value] == unknown) return;
    Origins both;
    std::ranges::set_union(origins_[value], more, std::back_inserter(both));
    if (both.size() == origins_[value].size()) return;
    origins_[value] = both.size() > kMostOrigins || both.back().kind == Kind::unknown ? unknown : both;
    pending_.push_back(value);
  }

  const Program& program_;
  const DataFlow flow_;
  // From each value to those that may be the same pointer, and whether it is moved on the way.
  std::vector<std::vector<std::pair<uint32_t, bool>>> passes_;
  std::vector<Origins> origins_;
  std::deque<uint32_t> pending_;
};

}  // namespace

std::optional<uint32_t> sole_load(const GlobalUse& use) {
  if (use.origins.empty()) return std::nullopt;
  const auto is_that_load = [&](PointerOrigin origin) {
    return origin.kind == Kind::loaded && origin.index == use.origins[0].index;
  };
  return std::ranges::all_of(use.origins, is_that_load) ? std::optional(use.origins[0].index) : std::nullopt;
}

void trace_pointers(Program& program) {
  const Tracer tracer(program);
  const ControlFlow flow(program);
  for (uint32_t index = 0; index < program.ops.size(); ++index) {
    const MicroOp& op = program.ops[index];
    if (op.addresses == 0) continue;
    const ptx::Instruction& instruction = program.instruction_of(op);
    const bool reads = (op.reads_cells & kGlobalCells) != 0;
    const bool writes = (op.writes_cells & kGlobalCells) != 0;
    if (!reads && !writes && instruction.space() != ptx::StateSpace::constant) continue;
    const bool steers = reads && op.tracking == Tracking::steering;
    const bool repeats =
        flow.loops[flow.node_of(index)] != kNoNode || program.places[op.place].function != program.kernel;
    const bool sees_others = instruction.opcode == "atom" || !is_plain(instruction) || instruction.has("cv");
    // A copy's first address is its target, and its second its source.
    const Slot address = op.ins[op.addresses > 1 && !writes ? 1 : 0];
    // A tensor's address is in its map.
    const Origins origins = instruction.has("tensor") ? Origins{{Kind::unknown}} : tracer.of(op, address);
    const GlobalUse& use =
        program.global_uses[index] = {origins, steers, writes, steers && repeats && sees_others};
    if (const auto load = sole_load(use)) program.ops[*load].loads_pointer = true;
  }
}

}  // namespace coalcheck::simulate
