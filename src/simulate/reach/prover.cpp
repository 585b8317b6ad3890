#include "simulate/reach/prover.h"

#include <algorithm>

namespace coalcheck::simulate {
namespace {

// Up to this many iterations of a loop are evaluated. After that, ranges that still change are widened.
constexpr uint32_t kMostLaps = 4096;
// An iteration counts as this many once some threads may have exited, as the loop may never provably end.
constexpr uint32_t kUncertainLap = 64;

uint64_t read_first_lane(Registers& registers, Slot slot, Width width) {
  if (width == Width::predicate) return registers.predicate(slot) & 1;
  return width == Width::wide ? registers.lanes<uint64_t>(slot)[0] : registers.lanes<uint32_t>(slot)[0];
}

// Makes `known` hold `more` too, and returns whether that changed it.
bool widen(std::vector<Range>& known, const std::vector<Range>& more) {
  bool changed = false;
  for (size_t n = 0; n < known.size(); ++n) {
    const Range both = either(known[n], more[n]);
    if (both == known[n]) continue;
    const uint64_t all = ~uint64_t{0} >> (64 - both.bits);
    const uint64_t steps = all >> both.step_bits << both.step_bits;
    known[n] = {both.base & ~steps, steps, both.step_bits, both.bits};
    changed = true;
  }
  return changed;
}

}  // namespace

Prover::Prover(const ControlFlow& control, std::span<const uint32_t> slice, uint32_t target, Warp& scratch,
               bool may_load)
    : program_(scratch.block.program), scratch_(scratch) {
  std::vector<uint32_t> ops(slice.begin(), slice.end());
  if (!std::ranges::binary_search(ops, target)) ops.insert(std::ranges::lower_bound(ops, target), target);
  for (const uint32_t index : ops) {
    const MicroOp& op = program_.ops[index];
    if (program_.places[op.place].function != program_.kernel) continue;
    const std::string& opcode = program_.instruction_of(op).opcode;
    const bool is_fixed_load =
        opcode == "ld" && (op.reads_cells == 0 || (op.reads_cells == kGlobalCells && may_load));
    // Only the kernel's own code is followed, so an op of a function is taken to run once the call does.
    Step step{&op, index == target || (opcode == "call" && op.role == Role::control),
              op.role == Role::compute ? op.arithmetic != Arithmetic::unknowable : is_fixed_load,
              position_of(op.guard, Width::predicate)};
    for (size_t n = 0; step.is_calculable && n < op.ins.size(); ++n) {
      step.ins.push_back(position_of(op.ins[n], op.in_widths.at(n)));
    }
    for (size_t n = 0; op.role != Role::control && n < op.outs.size(); ++n) {
      step.outs.push_back(position_of(op.outs[n], n == 0 ? op.out_width : op.later_out_width));
    }
    stretches_[control.node_of(index)].steps.push_back(std::move(step));
  }
  link(control);
}

uint32_t Prover::position_of(Slot slot, Width width) {
  // A temporary's slot serves for values of any width.
  const auto [entry, is_new] =
      positions_.try_emplace(3 * slot + static_cast<uint32_t>(width), initial_.size());
  if (is_new) {
    const bool is_constant = slot < program_.first_register;
    initial_.push_back(
        Range::exactly(is_constant ? read_first_lane(scratch_.registers, slot, width) : 0, width));
  }
  return entry->second;
}

// Whichever way a branch outside the slice goes, nothing of the slice runs before its sides meet.
void Prover::link(const ControlFlow& control) {
  const auto first_kept = [&](uint32_t node) {
    while (node != control.end() && !stretches_.contains(node)) node = control.merges[node];
    return node == control.end() ? kNoNode : node;
  };
  entry_ = first_kept(control.node_of(program_.routines.at(program_.kernel).entry));
  for (auto& [node, stretch] : stretches_) {
    const MicroOp& last = program_.ops[control.last_op(node)];
    if (stretch.steps.back().op != &last || control.successors[node].size() == 1) {
      stretch.otherwise = first_kept(control.merges[node]);
      continue;
    }
    for (const uint32_t next : control.successors[node]) stretch.taken.push_back(first_kept(next));
    if (last.guard == kAlways) continue;
    stretch.otherwise = stretch.taken.back();
    stretch.taken.pop_back();
  }
}

Prover::State Prover::start(const Box& box) const {
  const ThreadPosition low = scratch_.block.first_thread(box.first);
  ThreadPosition high = scratch_.block.first_thread(box.last);
  const Dim3 size = high.block_size;
  high.thread = {size.x - 1, size.y - 1, size.z - 1};
  high.lane = kWarpSize - 1;
  high.warp = static_cast<uint32_t>(size.volume() - 1) / kWarpSize;
  const bool one_rank = box.first == box.last || low.cluster_size.volume() == 1;
  State state = initial_;
  for (const Program::Special& special : program_.specials) {
    const auto found = positions_.find(3 * special.slot + static_cast<uint32_t>(Width::word));
    if (found == positions_.end()) continue;
    state[found->second] = special.may_fall && (special.varies_by_lane || !one_rank)
                               ? Range::anything(Width::word)
                               : Range::between(special.read(low), special.read(high), Width::word);
  }
  return state;
}

// Leaves the results in the scratch warp's first lane, and returns whether they hold on any data.
bool Prover::calculate(const Step& step, const State& state) {
  const MicroOp& op = *step.op;
  Registers& registers = scratch_.registers;
  for (size_t n = 0; n < step.ins.size(); ++n) {
    const uint64_t bits = state[step.ins[n]].base;
    registers.taint(op.ins[n]) = {};
    if (op.in_widths[n] == Width::predicate) {
      registers.write_predicate(op.ins[n], static_cast<LaneMask>(bits), 1);
    }
    if (op.in_widths[n] == Width::word) registers.lanes<uint32_t>(op.ins[n])[0] = static_cast<uint32_t>(bits);
    if (op.in_widths[n] == Width::wide) registers.lanes<uint64_t>(op.ins[n])[0] = bits;
  }
  try {
    (op.route != kNoRoute ? program_.routes[op.route].general : op.run)(scratch_, op, 1);
  } catch (const Error&) {
    return false;  // The load faulted, but a branch may keep real threads from making it.
  }
  return op.role == Role::compute ||
         std::ranges::none_of(op.outs, [&](Slot out) { return registers.taint(out).lanes != 0; });
}

void Prover::execute(const Step& step, Range guard, State& state) {
  if (step.outs.empty() || !guard.holds(1)) return;
  const MicroOp& op = *step.op;
  std::array<Range, 4> in{};
  for (size_t n = 0; n < step.ins.size(); ++n) in[n] = state[step.ins[n]];
  const bool is_exact =
      step.is_calculable && std::ranges::all_of(in, &Range::is_exact) && calculate(step, state);
  for (size_t n = 0; n < step.outs.size(); ++n) {
    Range& out = state[step.outs[n]];
    const Width width = n == 0 ? op.out_width : op.later_out_width;
    const Range result = is_exact
                             ? Range::exactly(read_first_lane(scratch_.registers, op.outs[n], width), width)
                         : step.is_calculable ? result_of(op, in)
                                              : Range::anything(width);
    out = guard.is_exact() ? result : either(out, result);
  }
}

bool Prover::may_reach(const Box& box, uint64_t& steps) {
  std::map<uint32_t, State> pending;  // The earliest node goes first, so that the sides of a branch meet.
  std::map<uint32_t, State> settled;  // What holds at the start of a loop that had too many laps.
  uint32_t laps = 0;
  bool is_certain = true;
  const auto go = [&](uint32_t from, uint32_t to, State state) {
    if (to == kNoNode) return;
    steps += state.size() / 4 + 4;
    if (to <= from) laps += is_certain ? 1 : kUncertainLap;
    if (to <= from && laps > kMostLaps) {
      const auto [known, is_new] = settled.try_emplace(to, state);
      if (!is_new && !widen(known->second, state)) return;
      state = known->second;
    }
    State& waiting = pending[to];
    for (size_t n = 0; n < waiting.size(); ++n) state[n] = either(waiting[n], state[n]);
    waiting = std::move(state);
  };
  if (entry_ != kNoNode) pending[entry_] = start(box);
  while (!pending.empty()) {
    auto next = pending.extract(pending.begin());
    State& state = next.mapped();
    const Stretch& stretch = stretches_.at(next.key());
    Range guard;
    for (const Step& step : stretch.steps) {
      guard = state[step.guard];
      if (guard.is_exact()) guard.base ^= step.op->guard_flip & 1;
      if (step.is_goal && guard.holds(1)) return true;
      execute(step, guard, state);
      ++steps;
    }
    is_certain = pending.empty() && guard.is_exact();
    if (guard.holds(1)) {
      for (const uint32_t target : stretch.taken) go(next.key(), target, state);
    }
    if (stretch.taken.empty() || guard.holds(0)) go(next.key(), stretch.otherwise, std::move(state));
  }
  return false;
}

}  // namespace coalcheck::simulate
