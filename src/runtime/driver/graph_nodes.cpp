// Adding a graph's nodes, and reading and changing their parameters, there or in an instance.
#include "runtime/graph.h"

using namespace coalcheck::runtime;

namespace {

CUresult add(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
             CUgraphNodeParams params) {
  return cuGraphAddNode_v2(node, graph, after, nullptr, count, &params);
}
CUresult set(CUgraphNode node, CUgraphNodeParams params) { return cuGraphNodeSetParams(node, &params); }
CUresult set(CUgraphExec instance, CUgraphNode node, CUgraphNodeParams params) {
  return cuGraphExecNodeSetParams(instance, node, &params);
}

// Of a type that no node has, if the pointer is null.
template <class T>
CUgraphNodeParams given(const T* params) {
  return params != nullptr ? node_params(*params) : CUgraphNodeParams{.type = kNoNodeType};
}

void replace(Operation& operation, const CUgraphNodeParams& params, const LaunchAttributes& attributes) {
  require(params.type == operation.params.type);
  require(params.type != CU_GRAPH_NODE_TYPE_MEM_ALLOC && params.type != CU_GRAPH_NODE_TYPE_MEM_FREE,
          CUDA_ERROR_NOT_SUPPORTED);
  operation = operation_of(params, attributes);
}

Plan::Step& switchable_step(CUgraphExec instance, CUgraphNode node) {
  Plan::Step& step = valid(instance).step_of(node);
  require(step.operation.params.type <= CU_GRAPH_NODE_TYPE_MEMSET);
  return step;
}

}  // namespace

extern "C" {

CUresult cuGraphAddNode_v2(CUgraphNode* node, CUgraph graph, const CUgraphNode* after,
                           const CUgraphEdgeData* /*edges*/, size_t count, CUgraphNodeParams* params) {
  return call([&] {
    require(node != nullptr && (after != nullptr || count == 0));
    *node = &valid(graph).add(operation_of(at(params)), {after, count});
    if (params->type == CU_GRAPH_NODE_TYPE_MEM_ALLOC) {
      params->alloc.dptr = (*node)->operation.params.alloc.dptr;
    }
  });
}

CUresult cuGraphNodeSetParams(CUgraphNode node, CUgraphNodeParams* params) {
  return call([&] {
    Node& changed = valid(node);
    replace(changed.operation, at(params), changed.attributes);
  });
}

CUresult cuGraphExecNodeSetParams(CUgraphExec instance, CUgraphNode node, CUgraphNodeParams* params) {
  return call([&] {
    Plan::Step& step = valid(instance).step_of(node);
    Operation changed = step.operation;
    replace(changed, at(params), step.attributes);
    require(can_update(step.operation.params, changed.params), params->type == CU_GRAPH_NODE_TYPE_GRAPH
                                                                   ? CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE
                                                                   : CUDA_ERROR_INVALID_VALUE);
    step.operation = std::move(changed);
  });
}

CUresult cuGraphNodeGetType(CUgraphNode node, CUgraphNodeType* type) {
  return call([&] { at(type) = valid(node).type(); });
}

CUresult cuGraphNodeSetEnabled(CUgraphExec instance, CUgraphNode node, unsigned is_enabled) {
  return call([&] { switchable_step(instance, node).is_enabled = is_enabled != 0; });
}
CUresult cuGraphNodeGetEnabled(CUgraphExec instance, CUgraphNode node, unsigned* is_enabled) {
  return call([&] { at(is_enabled) = switchable_step(instance, node).is_enabled ? 1 : 0; });
}

CUresult cuGraphAddKernelNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                              const CUDA_KERNEL_NODE_PARAMS* params) {
  return add(node, graph, after, count, given(params));
}
CUresult cuGraphKernelNodeSetParams(CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS* params) {
  return set(node, given(params));
}
CUresult cuGraphExecKernelNodeSetParams(CUgraphExec instance, CUgraphNode node,
                                        const CUDA_KERNEL_NODE_PARAMS* params) {
  return set(instance, node, given(params));
}
CUresult cuGraphKernelNodeGetParams(CUgraphNode node, CUDA_KERNEL_NODE_PARAMS* params) {
  return call([&] {
    at(params) = leading<CUDA_KERNEL_NODE_PARAMS>(params_of(node, CU_GRAPH_NODE_TYPE_KERNEL).kernel);
  });
}

CUresult cuGraphKernelNodeGetAttribute(CUgraphNode node, CUkernelNodeAttrID id,
                                       CUkernelNodeAttrValue* value) {
  return call([&] {
    params_of(node, CU_GRAPH_NODE_TYPE_KERNEL);
    require(id != CU_LAUNCH_ATTRIBUTE_SYNCHRONIZATION_POLICY);
    at(value) = LaunchAttributes(node->attributes)[id];
  });
}

CUresult cuGraphKernelNodeSetAttribute(CUgraphNode node, CUkernelNodeAttrID id,
                                       const CUkernelNodeAttrValue* value) {
  return call([&] {
    const CUgraphNodeParams& params = params_of(node, CU_GRAPH_NODE_TYPE_KERNEL);
    LaunchAttributes attributes = node->attributes;
    attributes[id] = at(value);
    replace(node->operation, params, attributes);
    node->attributes = std::move(attributes);
  });
}

CUresult cuGraphAddMemcpyNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                              const CUDA_MEMCPY3D* params, CUcontext /*context*/) {
  return add(node, graph, after, count, given(params));
}
CUresult cuGraphMemcpyNodeSetParams(CUgraphNode node, const CUDA_MEMCPY3D* params) {
  return set(node, given(params));
}
CUresult cuGraphExecMemcpyNodeSetParams(CUgraphExec instance, CUgraphNode node, const CUDA_MEMCPY3D* params,
                                        CUcontext /*context*/) {
  return set(instance, node, given(params));
}
CUresult cuGraphMemcpyNodeGetParams(CUgraphNode node, CUDA_MEMCPY3D* params) {
  return call([&] { at(params) = params_of(node, CU_GRAPH_NODE_TYPE_MEMCPY).memcpy.copyParams; });
}

CUresult cuGraphAddMemsetNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                              const CUDA_MEMSET_NODE_PARAMS* params, CUcontext /*context*/) {
  return add(node, graph, after, count, given(params));
}
CUresult cuGraphMemsetNodeSetParams(CUgraphNode node, const CUDA_MEMSET_NODE_PARAMS* params) {
  return set(node, given(params));
}
CUresult cuGraphExecMemsetNodeSetParams(CUgraphExec instance, CUgraphNode node,
                                        const CUDA_MEMSET_NODE_PARAMS* params, CUcontext /*context*/) {
  return set(instance, node, given(params));
}
CUresult cuGraphMemsetNodeGetParams(CUgraphNode node, CUDA_MEMSET_NODE_PARAMS* params) {
  return call([&] {
    at(params) = leading<CUDA_MEMSET_NODE_PARAMS>(params_of(node, CU_GRAPH_NODE_TYPE_MEMSET).memset);
  });
}

CUresult cuGraphAddHostNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                            const CUDA_HOST_NODE_PARAMS* params) {
  return add(node, graph, after, count, given(params));
}
CUresult cuGraphHostNodeSetParams(CUgraphNode node, const CUDA_HOST_NODE_PARAMS* params) {
  return set(node, given(params));
}
CUresult cuGraphExecHostNodeSetParams(CUgraphExec instance, CUgraphNode node,
                                      const CUDA_HOST_NODE_PARAMS* params) {
  return set(instance, node, given(params));
}
CUresult cuGraphHostNodeGetParams(CUgraphNode node, CUDA_HOST_NODE_PARAMS* params) {
  return call(
      [&] { at(params) = leading<CUDA_HOST_NODE_PARAMS>(params_of(node, CU_GRAPH_NODE_TYPE_HOST).host); });
}

CUresult cuGraphAddEventRecordNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                                   CUevent event) {
  return add(node, graph, after, count, record_params(event));
}
CUresult cuGraphEventRecordNodeSetEvent(CUgraphNode node, CUevent event) {
  return set(node, record_params(event));
}
CUresult cuGraphExecEventRecordNodeSetEvent(CUgraphExec instance, CUgraphNode node, CUevent event) {
  return set(instance, node, record_params(event));
}
CUresult cuGraphEventRecordNodeGetEvent(CUgraphNode node, CUevent* event) {
  return call([&] { at(event) = params_of(node, CU_GRAPH_NODE_TYPE_EVENT_RECORD).eventRecord.event; });
}

CUresult cuGraphAddEventWaitNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                                 CUevent event) {
  return add(node, graph, after, count, wait_params(event));
}
CUresult cuGraphEventWaitNodeSetEvent(CUgraphNode node, CUevent event) {
  return set(node, wait_params(event));
}
CUresult cuGraphExecEventWaitNodeSetEvent(CUgraphExec instance, CUgraphNode node, CUevent event) {
  return set(instance, node, wait_params(event));
}
CUresult cuGraphEventWaitNodeGetEvent(CUgraphNode node, CUevent* event) {
  return call([&] { at(event) = params_of(node, CU_GRAPH_NODE_TYPE_WAIT_EVENT).eventWait.event; });
}

CUresult cuGraphAddChildGraphNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                                  CUgraph child) {
  return add(node, graph, after, count, node_params(child));
}
CUresult cuGraphExecChildGraphNodeSetParams(CUgraphExec instance, CUgraphNode node, CUgraph child) {
  return set(instance, node, node_params(child));
}
CUresult cuGraphChildGraphNodeGetGraph(CUgraphNode node, CUgraph* child) {
  return call([&] { at(child) = params_of(node, CU_GRAPH_NODE_TYPE_GRAPH).graph.graph; });
}

CUresult cuGraphAddEmptyNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count) {
  return add(node, graph, after, count, {.type = CU_GRAPH_NODE_TYPE_EMPTY});
}

CUresult cuGraphAddMemAllocNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                                CUDA_MEM_ALLOC_NODE_PARAMS* params) {
  return call([&] {
    check(add(
        node, graph, after, count,
        {.type = CU_GRAPH_NODE_TYPE_MEM_ALLOC, .alloc = leading<CUDA_MEM_ALLOC_NODE_PARAMS_v2>(at(params))}));
    params->dptr = (*node)->operation.params.alloc.dptr;
  });
}
CUresult cuGraphMemAllocNodeGetParams(CUgraphNode node, CUDA_MEM_ALLOC_NODE_PARAMS* params) {
  return call([&] {
    at(params) = leading<CUDA_MEM_ALLOC_NODE_PARAMS>(params_of(node, CU_GRAPH_NODE_TYPE_MEM_ALLOC).alloc);
  });
}

CUresult cuGraphAddMemFreeNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                               CUdeviceptr address) {
  return add(node, graph, after, count, free_params(address));
}
CUresult cuGraphMemFreeNodeGetParams(CUgraphNode node, CUdeviceptr* address) {
  return call([&] { at(address) = params_of(node, CU_GRAPH_NODE_TYPE_MEM_FREE).free.dptr; });
}

}  // extern "C"
