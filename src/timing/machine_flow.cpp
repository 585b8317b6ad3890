#include "timing/machine_flow.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>
#include <set>
#include <unordered_map>
#include <utility>

namespace coalcheck::timing {
namespace {

using Kind = MachineInstruction::Kind;

bool is_branch(Kind kind) { return kind == Kind::branch || kind == Kind::rare_branch; }

// Whether each copy that unrolling makes of it has one machine instruction of some opcode.
bool is_countable(const ptx::Instruction& instruction) {
  if (instruction.is_any({"ld", "st"})) return instruction.space() != ptx::StateSpace::parameter;
  if (instruction.is_any({"mov", "cvta", "call", "div", "rem", "sqrt", "rcp", "wmma", "mma"})) return false;
  return !instruction.has("s64") && !instruction.has("u64") && !instruction.has("b64");
}

// Whether ptxas must leave it in its place, and run it as often as the PTX does.
bool is_anchored(const ptx::Instruction& instruction) {
  return instruction.is_any({"st", "atom", "red", "bar", "barrier", "shfl", "bra", "call", "ret", "exit"});
}

double median(std::vector<double> votes) {
  const auto middle = votes.begin() + static_cast<ptrdiff_t>(votes.size() / 2);
  std::ranges::nth_element(votes, middle);
  return *middle;
}

}  // namespace

// Shares out each op's executions among its copies. Unrolled loops are served before their remainders.
class MachineFlow::Poll {
 public:
  Poll(const MachineFlow& flow, std::span<const OpCount> counts)
      : flow_(flow), counts_(counts), left_(counts.size()), frequencies_(flow.blocks.size()) {
    std::ranges::transform(counts, left_.begin(), &OpCount::executed);
  }

  std::vector<double> run() && {
    std::vector<std::vector<uint32_t>> own(flow_.loops.size() + 1);  // By loop, and then the rest.
    for (uint32_t index = 0; index < flow_.blocks.size(); ++index) {
      const BasicBlock& block = flow_.blocks[index];
      if (block.is_rare || flow_.listing[block.first].in_helper) continue;
      own[std::min<size_t>(block.loop, flow_.loops.size())].push_back(index);
    }
    for (size_t loop = 0; loop < own.size(); ++loop) {
      settle(own[loop], loop < flow_.loops.size() ? &flow_.loops[loop] : nullptr);
    }
    add_helpers();
    return std::move(frequencies_);
  }

 private:
  using Copies = std::map<uint32_t, double>;  // By op.

  const ptx::Instruction& ptx_of(uint32_t op) const {
    return flow_.program_.instruction_of(flow_.program_.ops[op]);
  }

  // A PTX instruction may become several machine instructions, but some opcode occurs once in each copy.
  Copies count_copies(const std::vector<uint32_t>& members) const {
    std::map<uint32_t, std::map<uint16_t, double>> by_opcode;
    for (const uint32_t block : members) {
      for (uint32_t index = flow_.blocks[block].first; index < flow_.blocks[block].end; ++index) {
        if (flow_.ops[index] != kNoNode) ++by_opcode[flow_.ops[index]][flow_.listing[index].opcode];
      }
    }
    Copies copies;
    for (const auto& [op, opcodes] : by_opcode) {
      if (is_countable(ptx_of(op))) copies[op] = std::ranges::min(std::views::values(opcodes));
    }
    return copies;
  }

  // `latch` is the op that repeats the loop around it, if there is one.
  double vote(const BasicBlock& block, const Copies& copies, uint32_t latch) const {
    std::array<std::vector<double>, 3> votes;  // From the most reliable kind to the least.
    double ceiling = latch != kNoNode ? left_[latch] : 0;
    for (uint32_t index = block.first; index < block.end; ++index) {
      const uint32_t op = flow_.ops[index];
      if (op == kNoNode) continue;
      const MachineInstruction& instruction = flow_.listing[index];
      const auto counted = copies.find(op);
      const double times = left_[op] / (counted != copies.end() ? counted->second : 1);
      // A guarded instruction may stand for a branch that was skipped.
      const bool may_be_skipped =
          instruction.guarded && !is_branch(instruction.kind) && instruction.kind != Kind::end;
      votes.at(may_be_skipped ? 2 : counted != copies.end() ? 0 : 1).push_back(times);
      const simulate::Program& program = flow_.program_;
      const uint32_t entry = program.routines.at(program.places[program.ops[op].place].function).entry;
      ceiling = std::max(
          {ceiling, is_anchored(ptx_of(op)) ? times : 0, latch != kNoNode ? 0.0 : counts_[entry].executed});
    }
    const auto best = std::ranges::find_if_not(votes, &std::vector<double>::empty);
    if (best == votes.end()) return 0;
    // Instructions that were hoisted out of a loop may outnumber the block's own.
    return std::min(median(*best), ceiling);
  }

  void settle(const std::vector<uint32_t>& members, const Loop* loop) {
    const Copies copies = count_copies(members);
    const uint32_t branch = loop != nullptr ? flow_.ops[flow_.blocks[loop->latch].end - 1] : kNoNode;
    for (const uint32_t block : members) frequencies_[block] = vote(flow_.blocks[block], copies, branch);
    if (loop == nullptr) return;
    const double share = branch != kNoNode ? unrolled_share(branch, frequencies_[loop->latch]) : 1;
    for (const uint32_t block : members) frequencies_[block] *= share;
    std::set<uint32_t> served;
    for (const uint32_t block : members) {
      served.insert(flow_.ops.begin() + flow_.blocks[block].first,
                    flow_.ops.begin() + flow_.blocks[block].end);
    }
    served.erase(kNoNode);
    for (const uint32_t op : served) left_[op] *= 1 - share;
  }

  // The share of a loop's iterations that its unrolled copy takes. The rest fall to the remainder.
  double unrolled_share(uint32_t branch, double passes) const {
    const simulate::MicroOp& op = flow_.program_.ops[branch];
    if (passes == 0 || op.targets.size() != 1) return 1;
    const double exits = op.targets.front() <= branch ? counts_[branch].idle : counts_[branch].active();
    const bool is_unrolled = left_[branch] > 1.5 * passes;
    return is_unrolled && exits != 0 ? std::min(1.0, std::floor(passes / exits + 0.01) * exits / passes) : 1;
  }

  // A helper that isn't rare, such as 64-bit division, runs whole for each call.
  void add_helpers() {
    for (uint32_t caller = 0; caller < flow_.blocks.size(); ++caller) {
      const MachineInstruction& last = flow_.listing[flow_.blocks[caller].end - 1];
      if (last.kind != Kind::call || !last.target || last.in_helper) continue;
      for (uint32_t block = flow_.block_of_[*last.target]; block < flow_.blocks.size(); ++block) {
        const MachineInstruction& end = flow_.listing[flow_.blocks[block].end - 1];
        if (!end.in_helper) break;
        frequencies_[block] += frequencies_[caller];
        if (end.kind == Kind::end && !end.guarded) break;
      }
    }
  }

  const MachineFlow& flow_;
  std::span<const OpCount> counts_;
  std::vector<double> left_;  // By op: the executions that no loop has taken yet.
  std::vector<double> frequencies_;
};

MachineFlow::MachineFlow(const Listing& machine_code, const simulate::Program& program)
    : listing(machine_code), program_(program) {
  std::unordered_map<uint32_t, uint32_t> by_line;
  for (uint32_t index = 0; index < program.ops.size(); ++index) {
    const ptx::Instruction& instruction = program.instruction_of(program.ops[index]);
    if (program.ops[index].starts_instruction && !instruction.invented) {
      by_line.try_emplace(instruction.ptx_line, index);
    }
  }
  for (const MachineInstruction& instruction : listing) {
    const auto found = by_line.find(instruction.ptx_line);
    ops.push_back(found != by_line.end() && !instruction.in_helper ? found->second : kNoNode);
  }
  find_blocks();
  find_retries();
  find_loops();
}

void MachineFlow::find_blocks() {
  std::vector<bool> starts(listing.size() + 1);
  starts[0] = true;
  for (size_t index = 0; index < listing.size(); ++index) {
    const MachineInstruction& each = listing[index];
    if (each.target) starts[*each.target] = true;
    if (is_branch(each.kind) || each.kind == Kind::call || each.kind == Kind::end) starts[index + 1] = true;
  }
  for (uint32_t index = 0; index < listing.size(); ++index) {
    if (starts[index]) blocks.push_back({index});
    blocks.back().end = index + 1;
    block_of_.push_back(static_cast<uint32_t>(blocks.size() - 1));
  }
  // A slow path calls a helper, and the same PTX instruction has just tested for it.
  for (BasicBlock& block : blocks) {
    const MachineInstruction& last = listing[block.end - 1];
    if (block.first == 0 || last.kind != Kind::call || !last.target || !listing[*last.target].in_helper) {
      continue;
    }
    const MachineInstruction& before = listing[block.first - 1];
    block.is_rare = before.kind == Kind::branch && before.ptx_line == last.ptx_line;
  }
}

// Where ptxas makes a loop of an atomic, only the code that sets it up may have the atomic's line.
void MachineFlow::find_retries() {
  uint32_t atomic = kNoNode;
  for (BasicBlock& block : blocks) {
    for (uint32_t index = block.first; index < block.end; ++index) {
      if (ops[index] != kNoNode &&
          program_.instruction_of(program_.ops[ops[index]]).is_any({"atom", "red"})) {
        atomic = ops[index];
      }
      const bool swaps = listing[index].kind == Kind::swap || listing[index].kind == Kind::shared_swap;
      block.retries |=
          swaps && atomic != kNoNode && !program_.instruction_of(program_.ops[atomic]).has("cas");
    }
    if (block.retries) std::fill(ops.begin() + block.first, ops.begin() + block.end, atomic);
  }
}

void MachineFlow::find_loops() {
  // One more node leads to the kernel and to each function, which nothing falls or branches into.
  const auto root = static_cast<uint32_t>(blocks.size());
  simulate::Graph graph(root + 1);
  std::vector<bool> is_entered(root + 1);
  for (uint32_t block = 0; block < root; ++block) {
    const MachineInstruction& last = listing[blocks[block].end - 1];
    if (is_branch(last.kind) && last.target) is_entered[block_of_[*last.target]] = true;
    if (last.kind == Kind::branch && last.target) graph[block].push_back(block_of_[*last.target]);
    if (block + 1 < root && (last.guarded || (last.kind != Kind::branch && last.kind != Kind::end))) {
      graph[block].push_back(block + 1);
      is_entered[block + 1] = true;
    }
  }
  for (uint32_t block = 0; block < root; ++block) {
    if (block == 0 || !is_entered[block]) graph[root].push_back(block);
  }
  const simulate::Dominators dominators(graph, root);
  const simulate::Graph predecessors = simulate::reversed(graph);
  std::vector<uint32_t> marks(root + 1, kNoNode);
  for (uint32_t header = 0; header < root; ++header) {
    blocks[header].is_rare |= !dominators.reaches(header);
    Loop loop{.header = header};
    const auto add = [&](uint32_t block) {
      if (dominators.reaches(block) && std::exchange(marks[block], header) != header) {
        loop.members.push_back(block);
      }
    };
    add(header);
    bool repeats = false;
    for (const uint32_t latch : predecessors[header]) {
      if (!dominators.reaches(latch) || !dominators.dominates(header, latch)) continue;
      add(latch);
      loop.latch = latch;
      repeats = true;
    }
    for (size_t next = 1; next < loop.members.size(); ++next) {
      std::ranges::for_each(predecessors[loop.members[next]], add);
    }
    if (repeats && !blocks[loop.latch].retries) loops.push_back(std::move(loop));
  }
  // Of the copies of one loop, the most unrolled comes first in the code.
  std::vector<uint32_t> depths(root);
  for (const Loop& loop : loops) {
    for (const uint32_t block : loop.members) ++depths[block];
  }
  std::ranges::stable_sort(loops, std::greater{}, [&](const Loop& loop) { return depths[loop.header]; });
  for (uint32_t index = 0; index < loops.size(); ++index) {
    for (const uint32_t block : loops[index].members) {
      blocks[block].loop = std::min(blocks[block].loop, index);
    }
  }
}

std::vector<double> MachineFlow::frequencies(std::span<const OpCount> counts) const {
  return Poll(*this, counts).run();
}

}  // namespace coalcheck::timing
