// Graphs, as a program builds them and as they are launched. The lock must be held.
#pragma once

#include <span>

#include "runtime/operation.h"

struct CUgraphNode_st : coalcheck::runtime::Handle<CUgraphNode_st> {
  explicit CUgraphNode_st(CUgraph owner) : graph(owner) {}

  CUgraphNodeType type() const { return operation.params.type; }

  CUgraph const graph;
  coalcheck::runtime::Operation operation;
  coalcheck::runtime::LaunchAttributes attributes;
  std::vector<CUgraphNode> after;
};

struct CUgraph_st : coalcheck::runtime::Handle<CUgraph_st> {
  // These throw a Failure if a node isn't one of this graph, or the graph can't have such a node.
  CUgraphNode_st& add(coalcheck::runtime::Operation operation, std::span<const CUgraphNode> after,
                      const coalcheck::runtime::LaunchAttributes& attributes = {});
  CUgraphNode_st& own(CUgraphNode node) const;
  void copy(const CUgraph_st& original);

  std::map<uint64_t, std::unique_ptr<CUgraphNode_st>> nodes;  // By id, and so from the oldest.
  std::map<uint64_t, CUgraphNode> copies;                     // By the id of the node that each is a copy of.
  std::multimap<CUuserObject, std::shared_ptr<void>> references;
  std::weak_ptr<CUgraphExec_st> instance;  // The latest.
  bool has_memory_nodes = false;           // It then can't be copied, lose parts, or have two instances.
  bool is_being_captured = false;
};

namespace coalcheck::runtime {

using Graph = CUgraph_st;
using Node = CUgraphNode_st;

// Throws a Failure unless the node is of this type.
const CUgraphNodeParams& params_of(CUgraphNode node, CUgraphNodeType type);

// A graph as it was at some time, with its nodes in an order that their dependencies allow.
struct Plan {
  struct Step {
    Operation operation;
    LaunchAttributes attributes;
    std::vector<size_t> after;  // Earlier steps.
    CUgraphNode node;           // It may be gone.
    bool is_enabled = true;
  };

  // Throws a Failure if the dependencies form a cycle.
  explicit Plan(const Graph& graph);

  Mark submit(const Origin& origin, const Marks& after) const;

  std::vector<Step> steps;
  std::map<uint64_t, size_t> by_node;  // By its id.
  std::multimap<CUuserObject, std::shared_ptr<void>> references;
};

// Whether an instance can take a node's new parameters, of the same type, or all of a new graph's.
bool can_update(const CUgraphNodeParams& old, const CUgraphNodeParams& fresh);
CUgraphExecUpdateResultInfo compare_shapes(const Plan& old, const Plan& fresh);

}  // namespace coalcheck::runtime

struct CUgraphExec_st : coalcheck::runtime::Handle<CUgraphExec_st> {
  CUgraphExec_st(const CUgraph_st& graph, uint64_t its_flags) : plan(graph), flags(its_flags) {}

  // Throws a Failure unless it was made from this node.
  coalcheck::runtime::Plan::Step& step_of(CUgraphNode node);

  coalcheck::runtime::Plan plan;
  const uint64_t flags;
  coalcheck::runtime::Mark last;  // Its launches never overlap.
};
