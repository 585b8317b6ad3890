#include "simulate/ptxas/counted_loop.h"

#include <algorithm>
#include <span>

#include "simulate/ptxas/flow.h"
#include "simulate/ptxas/register_facts.h"

namespace coalcheck::simulate {
namespace {

using Kind = ptx::Operand::Kind;
using Body = std::span<const ptx::Instruction>;  // Without the branch.

// A loop with a load, two additions, its test and 44 multiplications is unrolled. With 45 it is not.
constexpr uint32_t kLargestCost = 48;
constexpr size_t kLongestBody = 200;  // Moves cost nothing, but no cheap loop has this many.

bool prevents_unrolling(const ptx::Instruction& instruction) {
  const bool calls_routine = instruction.is_any({"div", "sqrt", "rcp"}) && instruction.has("rn");
  return instruction.guard || calls_routine || instruction.has("sync") ||
         instruction.is_any({"atom", "red", "bar", "barrier", "membar", "fence", "call", "bra", "brx", "ret",
                             "exit", "trap"});
}

// An instruction's cost to ptxas's unrolling heuristic. Each figure was measured as the number of
// multiplications that one such instruction displaces from the longest loop that is unrolled.
uint32_t cost_of(const ptx::Instruction& instruction) {
  if (instruction.is_any({"mov", "neg", "abs", "cvta"})) return 0;
  if (instruction.has("approx") || instruction.has("full")) return instruction.has("ftz") ? 1 : 6;
  if (instruction.opcode == "div") return instruction.has("u32") ? 21 : 27;
  if (instruction.opcode == "rem") return instruction.has("u32") ? 19 : instruction.has("s32") ? 24 : 27;
  return 1 + std::ranges::count_if(instruction.operands, [](const ptx::Operand& operand) {
           return operand.kind == Kind::address && operand.value != 0;
         });
}

std::vector<const ptx::Instruction*> definitions(Body body, const ptx::Operand& operand) {
  std::vector<const ptx::Instruction*> found;
  for (const ptx::Instruction& instruction : body) {
    if (operand.kind == Kind::reg && std::ranges::count(defined_registers(instruction), operand.index) != 0) {
      found.push_back(&instruction);
    }
  }
  return found;
}

// What the body adds to `operand` to get `sum`, or zero if that is no constant.
int64_t step_of(Body body, const ptx::Operand& sum, const ptx::Operand& operand) {
  const auto found = definitions(body, sum);
  if (found.size() != 1 || found[0]->opcode != "add" || found[0]->modifiers.size() != 1) return 0;
  const std::vector<ptx::Operand>& operands = found[0]->operands;
  const bool steps = operands.size() == 3 && operands[1].kind == Kind::reg &&
                     operands[1].index == operand.index && operands[2].kind == Kind::integer;
  return steps && operands[2].value == static_cast<int32_t>(operands[2].value) ? operands[2].value : 0;
}

int64_t step_of(Body body, const ptx::Operand& operand) { return step_of(body, operand, operand); }

// Also a pointer whose next value waits in another register until a move.
bool advances_evenly(Body body, const ptx::Operand& pointer) {
  const auto moves = definitions(body, pointer);
  if (moves.size() != 1 || moves[0]->opcode != "mov" || moves[0]->operands.size() != 2) {
    return step_of(body, pointer) != 0;
  }
  return step_of(body, moves[0]->operands[1], pointer) != 0;
}

// Unrolling gains nothing if the next iteration's loads must wait for a store to a computed address.
bool waits_for_store(Body body) {
  bool has_loaded = false;
  bool waits = false;
  for (const ptx::Instruction& instruction : body) {
    const ptx::StateSpace space = instruction.space();
    if (instruction.opcode == "ld" && space == ptx::StateSpace::shared) return false;
    if (space != ptx::StateSpace::global && space != ptx::StateSpace::generic) continue;
    has_loaded |= instruction.opcode == "ld";
    if (instruction.opcode != "st" || instruction.operands.empty() || instruction.operands[0].parts.empty()) {
      continue;
    }
    const ptx::Operand& base = instruction.operands[0].parts[0];
    waits |= has_loaded && !definitions(body, base).empty() && !advances_evenly(body, base);
  }
  return waits;
}

bool is_worth_unrolling(Body body) {
  uint32_t cost = 0;
  for (const ptx::Instruction& instruction : body) cost += cost_of(instruction);
  return cost <= kLargestCost && std::ranges::none_of(body, prevents_unrolling) && !waits_for_store(body);
}

// The one integer comparison that sets the branch's predicate, which nothing else in the loop reads.
const ptx::Instruction* find_test(Body body, const ptx::Operand& predicate) {
  const auto found = definitions(body, predicate);
  const bool is_read = std::ranges::any_of(body, [&](const ptx::Instruction& instruction) {
    return std::ranges::count(read_registers(instruction), predicate.index) != 0;
  });
  if (is_read || predicate.negated || found.size() != 1) return nullptr;
  const ptx::Instruction& test = *found[0];
  const bool plain = test.opcode == "setp" && test.modifiers.size() == 2 && test.operands.size() == 3 &&
                     test.operands[0].kind == Kind::reg;
  return plain && (test.has("s32") || test.has("u32") || test.has("s64") || test.has("u64")) ? &test
                                                                                             : nullptr;
}

}  // namespace

std::optional<CountedLoop> find_unrolled_loop(const ptx::Function& function, uint32_t branch) {
  const ptx::Instruction& last = function.body[branch];
  const std::vector<uint32_t> targets = branch_targets(last);
  if (last.opcode != "bra" || !last.guard || targets.size() != 1 || targets[0] >= branch) return std::nullopt;
  const uint32_t first = targets[0];
  const Body body = Body(function.body).subspan(first, branch - first);
  if (body.size() > kLongestBody || function.rolled_loops.contains(first) || last.has_label ||
      std::ranges::any_of(body.subspan(1), &ptx::Instruction::has_label) || !is_worth_unrolling(body)) {
    return std::nullopt;
  }
  const ptx::Instruction* test = find_test(body, *last.guard);
  if (test == nullptr) return std::nullopt;

  const Body before_test(body.data(), test);
  const bool counter_first = step_of(body, test->operands[1]) != 0;
  CountedLoop loop{first, first + static_cast<uint32_t>(before_test.size()), branch,
                   test->operands[counter_first ? 1 : 2], test->operands[counter_first ? 2 : 1]};
  loop.step = step_of(body, loop.counter);
  loop.includes_bound = test->has("le") || test->has("ge");
  const bool towards_bound =
      test->has("ne") || ((loop.step > 0) == counter_first ? test->has("lt") || test->has("le")
                                                           : test->has("gt") || test->has("ge"));
  if (loop.step == 0 || !towards_bound || definitions(before_test, loop.counter).empty() ||
      !definitions(body, loop.bound).empty() ||
      (loop.bound.kind != Kind::reg && loop.bound.kind != Kind::integer)) {
    return std::nullopt;
  }
  return loop;
}

}  // namespace coalcheck::simulate
