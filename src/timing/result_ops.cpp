#include "timing/result_ops.h"

#include "simulate/facts/data_flow.h"

namespace coalcheck::timing {

std::vector<bool> find_result_ops(const simulate::Program& program) {
  simulate::DataFlow flow(program);
  const uint32_t results = flow.add_node();
  const uint32_t comparisons = flow.add_node();
  for (uint32_t index = 0; index < program.ops.size(); ++index) {
    const simulate::MicroOp& op = program.ops[index];
    const ptx::Instruction& instruction = program.instruction_of(op);
    std::vector<uint32_t>& successors = flow.graph[flow.node_of_op(index)];
    if (op.role == simulate::Role::memory) {
      successors.clear();
      for (size_t n = op.addresses; n < op.ins.size(); ++n) {
        flow.graph[flow.value(op, op.ins[n])].push_back(results);
      }
    } else if (instruction.opcode == "setp" && (instruction.has("f32") || instruction.has("f64"))) {
      successors.push_back(results);
      flow.graph[comparisons].push_back(flow.node_of_op(index));
    }
  }
  const std::vector<bool> before = simulate::reachable(simulate::reversed(flow.graph), results);
  const std::vector<bool> after = simulate::reachable(flow.graph, comparisons);
  std::vector<bool> ops(program.ops.size());
  for (uint32_t index = 0; index < ops.size(); ++index) {
    ops[index] = before[flow.node_of_op(index)] || after[flow.node_of_op(index)];
  }
  return ops;
}

}  // namespace coalcheck::timing
