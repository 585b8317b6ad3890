// Whole graphs, their edges, and launching them. Every edge is kept as a full dependency.
#include <algorithm>

#include "runtime/capture.h"
#include "runtime/graph.h"
#include "runtime/memory.h"
#include "runtime/runtime.h"

using namespace coalcheck::runtime;

struct CUuserObject_st : Handle<CUuserObject_st> {
  CUuserObject_st(CUDA_HOST_NODE_PARAMS its_destructor, unsigned count)
      : destructor(its_destructor), references(count) {}

  void release(unsigned count) {
    require(count != 0 && count <= references);
    references -= count;
    if (references != 0) return;
    the_runtime().queue.add(
        [host = destructor] { the_runtime().queue.call_program([&] { host.fn(host.userData); }); }, true, {});
    destroy();
  }

  const CUDA_HOST_NODE_PARAMS destructor;
  uint64_t references;
};

namespace {

// For a call that may drop the last reference to a user's object.
CUresult releasing(const std::function<void()>& body) {
  return call([&] {
    body();
    the_runtime().queue.settle();
  });
}

// Fills what room the program has, or tells it how much it needs.
void list(const std::vector<CUgraphNode>& all, CUgraphNode* nodes, size_t* count,
          CUgraphEdgeData* edges = nullptr) {
  const size_t room = at(count);
  require(nodes == nullptr || room != 0);
  *count = nodes != nullptr ? std::min(room, all.size()) : all.size();
  if (nodes == nullptr) return;
  std::fill(std::copy_n(all.begin(), *count, nodes), nodes + room, nullptr);
  if (edges != nullptr) std::fill_n(edges, room, CUgraphEdgeData{});
}

std::vector<CUgraphNode> nodes_where(const Graph& graph, const std::function<bool(const Node&)>& holds) {
  std::vector<CUgraphNode> nodes;
  for (const auto& [id, node] : graph.nodes) {
    if (holds(*node)) nodes.push_back(node.get());
  }
  return nodes;
}

// A launch can't allocate what is still allocated, or free what isn't.
void check_allocations(const CUgraphExec_st& instance) {
  const bool frees_first = (instance.flags & CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH) != 0;
  std::set<CUdeviceptr> own;
  for (const Plan::Step& step : instance.plan.steps) {
    const CUgraphNodeParams& params = step.operation.params;
    if (params.type == CU_GRAPH_NODE_TYPE_MEM_ALLOC) {
      require(frees_first || !allocation_from(params.alloc.dptr).is_taken());
      own.insert(params.alloc.dptr);
    } else if (params.type == CU_GRAPH_NODE_TYPE_MEM_FREE) {
      require(own.contains(params.free.dptr) || allocation_from(params.free.dptr).is_taken());
    }
  }
}

bool has_edge(const Node& to, CUgraphNode from) { return std::ranges::count(to.after, from) != 0; }

}  // namespace

extern "C" {

CUresult cuGraphCreate(CUgraph* graph, unsigned flags) {
  return query([&] {
    require(graph != nullptr && flags == 0);
    *graph = Graph::create();
  });
}

CUresult cuGraphDestroy(CUgraph graph) {
  return releasing([&] {
    require(valid(graph).belongs_to_program());
    require(!graph->is_being_captured, CUDA_ERROR_ILLEGAL_STATE);
    graph->destroy();
  });
}

CUresult cuGraphClone(CUgraph* clone, CUgraph original) {
  return call([&] {
    require(!valid(original).has_memory_nodes, CUDA_ERROR_NOT_SUPPORTED);
    (at(clone) = Graph::create())->copy(*original);
  });
}

CUresult cuGraphNodeFindInClone(CUgraphNode* node, CUgraphNode original, CUgraph clone) {
  return call([&] {
    const auto found = valid(clone).copies.find(valid(original).id);
    require(found != clone->copies.end());
    at(node) = &clone->own(found->second);
  });
}

CUresult cuGraphGetNodes(CUgraph graph, CUgraphNode* nodes, size_t* count) {
  return call([&] { list(nodes_where(valid(graph), [](const Node&) { return true; }), nodes, count); });
}

CUresult cuGraphGetRootNodes(CUgraph graph, CUgraphNode* nodes, size_t* count) {
  return call([&] {
    list(nodes_where(valid(graph), [](const Node& node) { return node.after.empty(); }), nodes, count);
  });
}

CUresult cuGraphGetEdges_v2(CUgraph graph, CUgraphNode* from, CUgraphNode* to, CUgraphEdgeData* edges,
                            size_t* count) {
  return call([&] {
    require((from == nullptr) == (to == nullptr));
    std::vector<CUgraphNode> sources;
    std::vector<CUgraphNode> targets;
    for (const auto& [id, node] : valid(graph).nodes) {
      sources.insert(sources.end(), node->after.begin(), node->after.end());
      targets.resize(sources.size(), node.get());
    }
    size_t room = at(count);
    list(sources, from, &room);
    list(targets, to, count, edges);
  });
}

CUresult cuGraphNodeGetDependencies_v2(CUgraphNode node, CUgraphNode* nodes, CUgraphEdgeData* edges,
                                       size_t* count) {
  return call([&] { list(valid(node).after, nodes, count, edges); });
}

CUresult cuGraphNodeGetDependentNodes_v2(CUgraphNode node, CUgraphNode* nodes, CUgraphEdgeData* edges,
                                         size_t* count) {
  return call([&] {
    list(nodes_where(*valid(node).graph, [&](const Node& other) { return has_edge(other, node); }), nodes,
         count, edges);
  });
}

CUresult cuGraphAddDependencies_v2(CUgraph graph, const CUgraphNode* from, const CUgraphNode* to,
                                   const CUgraphEdgeData* /*edges*/, size_t count) {
  return call([&] {
    for (size_t edge = 0; edge < count; ++edge) {
      Node& later = valid(graph).own((&at(to))[edge]);
      Node& earlier = graph->own((&at(from))[edge]);
      require(&earlier != &later && !has_edge(later, &earlier));
      later.after.push_back(&earlier);
    }
  });
}

CUresult cuGraphRemoveDependencies_v2(CUgraph graph, const CUgraphNode* from, const CUgraphNode* to,
                                      const CUgraphEdgeData* /*edges*/, size_t count) {
  return call([&] {
    require(!valid(graph).has_memory_nodes, CUDA_ERROR_NOT_SUPPORTED);
    for (size_t edge = 0; edge < count; ++edge) {
      require(std::erase(graph->own((&at(to))[edge]).after, (&at(from))[edge]) != 0);
    }
  });
}

CUresult cuGraphDestroyNode(CUgraphNode node) {
  return releasing([&] {
    Graph& graph = *valid(node).graph;
    require(!graph.has_memory_nodes, CUDA_ERROR_NOT_SUPPORTED);
    for (const auto& [id, other] : graph.nodes) std::erase(other->after, node);
    graph.nodes.erase(uint64_t{node->id});
  });
}

CUresult cuGraphInstantiateWithParams(CUgraphExec* instance, CUgraph graph,
                                      CUDA_GRAPH_INSTANTIATE_PARAMS* params) {
  return call([&] {
    at(params).hErrNode_out = nullptr;
    params->result_out = CUDA_GRAPH_INSTANTIATE_ERROR;
    forbid_unsafe_call();
    require(instance != nullptr && !valid(graph).is_being_captured &&
            params->flags / 2 < CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY);
    require(!graph->has_memory_nodes || graph->instance.expired(), CUDA_ERROR_NOT_SUPPORTED);
    params->result_out = CUDA_GRAPH_INSTANTIATE_INVALID_STRUCTURE;
    *instance =
        CUgraphExec_st::create(*graph, params->flags & CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH);
    params->result_out = CUDA_GRAPH_INSTANTIATE_SUCCESS;
    graph->instance = (*instance)->weak_from_this();
  });
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec* instance, CUgraph graph, unsigned long long flags) {
  if ((flags & CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD) != 0) return CUDA_ERROR_INVALID_VALUE;
  CUDA_GRAPH_INSTANTIATE_PARAMS params{flags};
  return cuGraphInstantiateWithParams(instance, graph, &params);
}

CUresult cuGraphExecGetFlags(CUgraphExec instance, cuuint64_t* flags) {
  return call([&] { at(flags) = valid(instance).flags; });
}
CUresult cuGraphExecDestroy(CUgraphExec instance) {
  return releasing([&] { valid(instance).destroy(); });
}

CUresult cuGraphExecUpdate(CUgraphExec instance, CUgraph graph, CUgraphExecUpdateResultInfo* result) {
  return releasing([&] {
    Plan& plan = valid(instance).plan;
    Plan fresh(valid(graph));
    const CUgraphExecUpdateResultInfo found = compare_shapes(plan, fresh);
    set_if_wanted(result, found);
    require(found.result == CU_GRAPH_EXEC_UPDATE_SUCCESS, CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE);
    for (size_t index = 0; index < plan.steps.size(); ++index) {
      plan.steps[index].operation = std::move(fresh.steps[index].operation);
      plan.steps[index].attributes = std::move(fresh.steps[index].attributes);
    }
    plan.references = std::move(fresh.references);
  });
}

CUresult cuGraphUpload(CUgraphExec instance, CUstream stream) {
  return call([&] {
    valid(instance);
    uncaptured_stream(stream);
  });
}

CUresult cuGraphLaunch(CUgraphExec handle, CUstream on) {
  return call([&] {
    CUgraphExec_st& instance = valid(handle);
    Stream& stream = uncaptured_stream(on);
    check_allocations(instance);
    const auto launch = [&](const Origin& origin, Marks after) {
      after.push_back(instance.last);
      return instance.last = instance.plan.submit(origin, after);
    };
    issue(stream, {launch});
  });
}

CUresult cuUserObjectCreate(CUuserObject* object, void* data, CUhostFn destructor, unsigned count,
                            unsigned flags) {
  return call([&] {
    require(object != nullptr && destructor != nullptr && count != 0 &&
            flags == CU_USER_OBJECT_NO_DESTRUCTOR_SYNC);
    *object = CUuserObject_st::create(CUDA_HOST_NODE_PARAMS{destructor, data}, count);
  });
}

CUresult cuUserObjectRetain(CUuserObject object, unsigned count) {
  return call([&] {
    require(count != 0);
    valid(object).references += count;
  });
}
CUresult cuUserObjectRelease(CUuserObject object, unsigned count) {
  return releasing([&] { valid(object).release(count); });
}

CUresult cuGraphRetainUserObject(CUgraph graph, CUuserObject object, unsigned count, unsigned flags) {
  return call([&] {
    valid(graph);
    require(count != 0 && flags <= CU_GRAPH_USER_OBJECT_MOVE);
    valid(object).references += (flags & CU_GRAPH_USER_OBJECT_MOVE) == 0 ? count : 0;
    const auto release = [kept = object->shared_from_this()](void*) {
      if (kept->references != 0) kept->release(1);
    };
    while (count-- != 0) graph->references.emplace(object, std::shared_ptr<void>(object, release));
  });
}

CUresult cuGraphReleaseUserObject(CUgraph graph, CUuserObject object, unsigned count) {
  return releasing([&] {
    require(valid(graph).references.count(object) >= count);
    while (count-- != 0) graph->references.erase(graph->references.find(object));
  });
}

}  // extern "C"
