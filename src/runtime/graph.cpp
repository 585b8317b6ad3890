#include "runtime/graph.h"

#include <set>

#include "runtime/copies.h"
#include "runtime/memory.h"
#include "runtime/runtime.h"

using namespace coalcheck::runtime;

namespace {

// A node's child graph can be changed in place, and must not be shared.
Operation copy_of(const Node& node) {
  return node.type() == CU_GRAPH_NODE_TYPE_GRAPH ? operation_of(node.operation.params) : node.operation;
}

}  // namespace

Node& CUgraph_st::own(CUgraphNode node) const {
  require(valid(node).graph == this);
  return *node;
}

Node& CUgraph_st::add(Operation operation, std::span<const CUgraphNode> after,
                      const LaunchAttributes& attributes) {
  require(std::set(after.begin(), after.end()).size() == after.size());
  for (const CUgraphNode earlier : after) own(earlier);
  const CUgraphNodeType type = operation.params.type;
  if (type == CU_GRAPH_NODE_TYPE_MEM_FREE) {
    Allocation& freed = allocation_from(operation.params.free.dptr);
    require(freed.pool.get() == &graph_pool() && freed.freeing_graphs.insert(id).second);
    require(freed.freeing_graphs.size() == 1 || !freed.freeing_graphs.contains(freed.allocating_graph));
  }
  if (type == CU_GRAPH_NODE_TYPE_MEM_ALLOC) {
    allocation_from(operation.params.alloc.dptr).allocating_graph = id;
  }
  has_memory_nodes |= type == CU_GRAPH_NODE_TYPE_MEM_ALLOC || type == CU_GRAPH_NODE_TYPE_MEM_FREE;
  auto made = std::make_unique<Node>(this);
  Node& node = *made;
  node.operation = std::move(operation);
  node.attributes = attributes;
  node.after = {after.begin(), after.end()};
  nodes[node.id] = std::move(made);
  return node;
}

void CUgraph_st::copy(const Graph& original) {
  require(!original.has_memory_nodes, CUDA_ERROR_NOT_SUPPORTED);
  for (const auto& [number, node] : original.nodes) {
    copies[number] = &add(copy_of(*node), {}, node->attributes);
  }
  for (const auto& [number, node] : original.nodes) {
    for (const CUgraphNode earlier : node->after) copies[number]->after.push_back(copies[earlier->id]);
  }
  references = original.references;
}

Plan::Step& CUgraphExec_st::step_of(CUgraphNode node) {
  const auto found = plan.by_node.find(valid(node).id);
  require(found != plan.by_node.end());
  return plan.steps[found->second];
}

namespace coalcheck::runtime {

const CUgraphNodeParams& params_of(CUgraphNode node, CUgraphNodeType type) {
  require(valid(node).type() == type);
  return node->operation.params;
}

bool can_update(const CUgraphNodeParams& old, const CUgraphNodeParams& fresh) {
  const auto kind_of = [](const CUDA_MEMCPY3D& copy) {
    return std::tuple(is_on_host(target_of(copy)), is_on_host(source_of(copy)),
                      copy.Height * copy.Depth == 1);
  };
  switch (old.type) {
    case CU_GRAPH_NODE_TYPE_MEMCPY: return kind_of(old.memcpy.copyParams) == kind_of(fresh.memcpy.copyParams);
    case CU_GRAPH_NODE_TYPE_MEMSET: return old.memset.height == fresh.memset.height;
    case CU_GRAPH_NODE_TYPE_GRAPH:
      return compare_shapes(Plan(*old.graph.graph), Plan(*fresh.graph.graph)).result ==
             CU_GRAPH_EXEC_UPDATE_SUCCESS;
    default: return true;
  }
}

CUgraphExecUpdateResultInfo compare_shapes(const Plan& old, const Plan& fresh) {
  if (old.steps.size() != fresh.steps.size()) return {CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED};
  for (size_t index = 0; index < old.steps.size(); ++index) {
    const Plan::Step& step = fresh.steps[index];
    if (old.steps[index].after != step.after) return {CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED, step.node};
    if (old.steps[index].operation.params.type != step.operation.params.type) {
      return {CU_GRAPH_EXEC_UPDATE_ERROR_NODE_TYPE_CHANGED, step.node};
    }
    if (!can_update(old.steps[index].operation.params, step.operation.params)) {
      return {CU_GRAPH_EXEC_UPDATE_ERROR_PARAMETERS_CHANGED, step.node};
    }
  }
  return {CU_GRAPH_EXEC_UPDATE_SUCCESS};
}

Plan::Plan(const Graph& graph) : references(graph.references) {
  std::map<uint64_t, size_t> missing;
  std::multimap<uint64_t, uint64_t> followers;
  std::set<uint64_t> ready;
  for (const auto& [id, node] : graph.nodes) {
    missing[id] = node->after.size();
    if (node->after.empty()) ready.insert(id);
    for (const CUgraphNode earlier : node->after) followers.emplace(earlier->id, id);
  }
  while (!ready.empty()) {
    Node& node = *graph.nodes.at(ready.extract(ready.begin()).value());
    by_node[node.id] = steps.size();
    Step& step = steps.emplace_back(Step{copy_of(node), node.attributes, {}, &node});
    for (const CUgraphNode earlier : node.after) step.after.push_back(by_node[earlier->id]);
    for (auto [next, end] = followers.equal_range(node.id); next != end; ++next) {
      if (--missing[next->second] == 0) ready.insert(next->second);
    }
  }
  require(steps.size() == graph.nodes.size());
}

Mark Plan::submit(const Origin& origin, const Marks& after) const {
  Queue& queue = the_runtime().queue;
  Marks marks;
  for (const Step& step : steps) {
    Marks earlier = step.after.empty() ? after : Marks{};
    for (const size_t index : step.after) earlier.push_back(marks[index]);
    marks.push_back(step.is_enabled ? step.operation.submit(origin, std::move(earlier))
                                    : queue.add({}, false, earlier));
  }
  return queue.add([kept = references] {}, false, steps.empty() ? after : marks);
}

}  // namespace coalcheck::runtime
