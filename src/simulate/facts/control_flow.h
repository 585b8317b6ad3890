// The control-flow graph of a Program's ops. Each routine is a separate subgraph: calls add no edges.
#pragma once

#include "simulate/facts/graph.h"
#include "simulate/program.h"

namespace coalcheck::simulate {

// A node is a basic block.
struct ControlFlow {
  explicit ControlFlow(const Program& program);

  // The node that stands for the end of every routine.
  uint32_t end() const { return static_cast<uint32_t>(starts.size() - 1); }
  uint32_t node_of(uint32_t op) const;
  uint32_t last_op(uint32_t node) const { return starts[node + 1] - 1; }

  std::vector<uint32_t> starts;  // Each node's first op. The end's is one past the last.
  Graph successors;
  std::vector<uint32_t> merges;  // Each node's immediate post-dominator, which may be the end.
  Graph deciders;  // Control dependence: the nodes whose last op decides whether or how often a node runs.
  std::vector<uint32_t> loops;  // The first node of the innermost loop around a node, or kNoNode.
};

}  // namespace coalcheck::simulate
