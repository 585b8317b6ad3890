#include "simulate/ptxas/sinking.h"

#include <algorithm>

#include "simulate/ptxas/flow.h"
#include "simulate/ptxas/register_facts.h"

namespace coalcheck::simulate {
namespace {

constexpr uint32_t kFarthestMove =
    64;  // In instructions. It keeps the time linear, and is no limit of ptxas.
// ptxas predicates a branch's side of up to this many instructions, and then doesn't move the load.
constexpr uint32_t kLongestPredicated = 8;

bool is_movable_load(const ptx::Instruction& instruction) {
  return instruction.opcode == "ld" && instruction.space() == ptx::StateSpace::global && !instruction.guard &&
         is_plain(instruction);
}

bool overlap(const std::vector<uint32_t>& some, const std::vector<uint32_t>& others) {
  return std::ranges::find_first_of(some, others) != some.end();
}

bool can_pass(const ptx::Instruction& load, const ptx::Instruction& later) {
  const std::vector<uint32_t> results = defined_registers(later);
  const bool only_computes = later.opcode == "bra" || (!results.empty() && is_plain(later) &&
                                                       !later.is_any({"atom", "bar", "barrier", "mbarrier"}));
  return only_computes && !overlap(defined_registers(load), read_registers(later)) &&
         !overlap(results, defined_registers(load)) && !overlap(results, read_registers(load));
}

class Sinker {
 public:
  explicit Sinker(ptx::Function& function)
      : body_(function.body),
        flow_(function),
        predecessors_(reversed(flow_.successors)),
        dominators_(flow_.successors, 0),
        readers_(function.registers.size()) {
    for (uint32_t node = 0; node < flow_.end(); ++node) {
      for (uint32_t index = flow_.starts[node]; index < flow_.starts[node + 1]; ++index) {
        for (const uint32_t reg : read_registers(body_[index])) readers_[reg].push_back(node);
      }
    }
  }

  void run() {
    for (uint32_t node = 0; node + 1 < flow_.end(); ++node) {
      const uint32_t next = flow_.starts[node + 1];
      if (body_[next - 1].opcode == "bra" && !body_[next].has_label && predecessors_[node + 1].size() == 1 &&
          flow_.successors[node].size() == 2 && !is_predicated(node + 1)) {
        sink_from(node);
      }
    }
  }

 private:
  // ptxas predicates a short block instead of branching around it, if the lanes reconverge right after.
  bool is_predicated(uint32_t node) const {
    const std::vector<uint32_t>& onward = flow_.successors[node];
    return flow_.starts[node + 1] - flow_.starts[node] <= kLongestPredicated && onward.size() == 1 &&
           onward[0] != flow_.end() && onward[0] == flow_.successors[node - 1][0];
  }

  // Moves loads into the fall-through block. That has no label, so its start can move up.
  void sink_from(uint32_t node) {
    auto end = body_.begin() + flow_.starts[node + 1];
    const auto first = end - std::min(kFarthestMove, flow_.starts[node + 1] - flow_.starts[node]);
    for (auto load = end - 1; load != first;) {
      --load;
      if (!is_movable_load(*load) || load->has_label || !is_used_only_under(*load, node + 1) ||
          !std::all_of(load + 1, end,
                       [&](const ptx::Instruction& later) { return can_pass(*load, later); })) {
        continue;
      }
      std::rotate(load, load + 1, end--);
    }
  }

  bool is_used_only_under(const ptx::Instruction& load, uint32_t node) const {
    return std::ranges::all_of(defined_registers(load), [&](uint32_t reg) {
      return std::ranges::all_of(readers_[reg],
                                 [&](uint32_t reader) { return dominators_.dominates(node, reader); });
    });
  }

  std::vector<ptx::Instruction>& body_;
  const Flow flow_;
  const Graph predecessors_;
  const Dominators dominators_;
  Graph readers_;  // By register, the blocks.
};

}  // namespace

ptx::Function with_loads_sunk(ptx::Function function) {
  Sinker(function).run();
  return function;
}

}  // namespace coalcheck::simulate
