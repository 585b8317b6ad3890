// The nodes whose parameters the runtime gives in its own way: kernels, copies and fills.
#include "runtime/api/copies.h"
#include "runtime/api/forward.h"
#include "runtime/api/registry.h"
#include "runtime/kernels.h"

using namespace coalcheck::runtime;

namespace {

using Describe = std::function<CUgraphNodeParams()>;

CUgraphNodeParams node_of(const cudaKernelNodeParams& given) {
  auto kernel = leading<CUDA_KERNEL_NODE_PARAMS>(given);
  kernel.func = function_of(given.func);
  return node_params(kernel);
}

CUgraphNodeParams node_of(const cudaMemcpy3DParms& copy) { return node_params(for_driver(copy)); }
CUgraphNodeParams node_of(const cudaMemsetParams& fill) {
  return node_params(leading<CUDA_MEMSET_NODE_PARAMS>(fill));
}

CUgraphNodeParams node_of(const cudaGraphNodeParams& given) {
  if (given.type == cudaGraphNodeTypeKernel) return node_of(leading<cudaKernelNodeParams>(given.kernel));
  return given.type == cudaGraphNodeTypeMemcpy ? node_of(given.memcpy.copyParams)
                                               : leading<CUgraphNodeParams>(given);
}

template <class T>
Describe given(const T* params) {
  return [=] { return node_of(at(params)); };
}

template <class... Arguments>
Describe copying(CUDA_MEMCPY3D (*describe)(Arguments...), Arguments... arguments) {
  return [=] { return node_params(describe(arguments...)); };
}

cudaError_t add(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after, size_t count,
                const Describe& describe) {
  return with_context([&] {
    CUgraphNodeParams params = describe();
    check(cuGraphAddNode_v2(node, graph, after, nullptr, count, &params));
  });
}

// In the instance, if there is one.
cudaError_t set(std::optional<cudaGraphExec_t> instance, cudaGraphNode_t node, const Describe& describe) {
  return with_context([&] {
    CUgraphNodeParams params = describe();
    check(instance ? cuGraphExecNodeSetParams(*instance, node, &params)
                   : cuGraphNodeSetParams(node, &params));
  });
}

}  // namespace

#if CUDART_VERSION >= 13000
cudaError_t cudaGraphAddNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                             const cudaGraphEdgeData* /*edges*/, size_t count, cudaGraphNodeParams* params) {
#else
cudaError_t cudaGraphAddNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                             size_t count, cudaGraphNodeParams* params) {
#endif
  const cudaError_t error = add(node, graph, after, count, given(params));
  if (error != cudaSuccess || params->type != cudaGraphNodeTypeMemAlloc) return error;
  cudaMemAllocNodeParams made{};
  const cudaError_t later = cudaGraphMemAllocNodeGetParams(*node, &made);
  params->alloc.dptr = made.dptr;
  return later;
}
cudaError_t cudaGraphNodeSetParams(cudaGraphNode_t node, cudaGraphNodeParams* params) {
  return set({}, node, given(params));
}
cudaError_t cudaGraphExecNodeSetParams(cudaGraphExec_t instance, cudaGraphNode_t node,
                                       cudaGraphNodeParams* params) {
  return set(instance, node, given(params));
}

cudaError_t cudaGraphKernelNodeGetParams(cudaGraphNode_t node, cudaKernelNodeParams* params) {
  return with_context([&] {
    CUDA_KERNEL_NODE_PARAMS kernel{};
    check(cuGraphKernelNodeGetParams(node, &kernel));
    at(params) = leading<cudaKernelNodeParams>(kernel);
    if (const void* stub = checked(kernel.func).host_stub) params->func = const_cast<void*>(stub);
  });
}

cudaError_t cudaGraphMemcpyNodeGetParams(cudaGraphNode_t node, cudaMemcpy3DParms* params) {
  return with_context([&] {
    CUDA_MEMCPY3D copy{};
    check(cuGraphMemcpyNodeGetParams(node, &copy));
    at(params) = for_runtime(copy);
  });
}

cudaError_t cudaGraphAddKernelNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                   size_t count, const cudaKernelNodeParams* params) {
  return add(node, graph, after, count, given(params));
}
cudaError_t cudaGraphKernelNodeSetParams(cudaGraphNode_t node, const cudaKernelNodeParams* params) {
  return set({}, node, given(params));
}
cudaError_t cudaGraphExecKernelNodeSetParams(cudaGraphExec_t instance, cudaGraphNode_t node,
                                             const cudaKernelNodeParams* params) {
  return set(instance, node, given(params));
}

cudaError_t cudaGraphAddMemsetNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                   size_t count, const cudaMemsetParams* params) {
  return add(node, graph, after, count, given(params));
}
cudaError_t cudaGraphExecMemsetNodeSetParams(cudaGraphExec_t instance, cudaGraphNode_t node,
                                             const cudaMemsetParams* params) {
  return set(instance, node, given(params));
}

cudaError_t cudaGraphAddMemcpyNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                   size_t count, const cudaMemcpy3DParms* params) {
  return add(node, graph, after, count, given(params));
}
cudaError_t cudaGraphMemcpyNodeSetParams(cudaGraphNode_t node, const cudaMemcpy3DParms* params) {
  return set({}, node, given(params));
}
cudaError_t cudaGraphExecMemcpyNodeSetParams(cudaGraphExec_t instance, cudaGraphNode_t node,
                                             const cudaMemcpy3DParms* params) {
  return set(instance, node, given(params));
}

cudaError_t cudaGraphAddMemcpyNode1D(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                                     size_t count, void* to, const void* from, size_t bytes,
                                     cudaMemcpyKind kind) {
  return add(node, graph, after, count, copying(linear_copy, to, from, bytes, kind));
}
cudaError_t cudaGraphMemcpyNodeSetParams1D(cudaGraphNode_t node, void* to, const void* from, size_t bytes,
                                           cudaMemcpyKind kind) {
  return set({}, node, copying(linear_copy, to, from, bytes, kind));
}
cudaError_t cudaGraphExecMemcpyNodeSetParams1D(cudaGraphExec_t instance, cudaGraphNode_t node, void* to,
                                               const void* from, size_t bytes, cudaMemcpyKind kind) {
  return set(instance, node, copying(linear_copy, to, from, bytes, kind));
}

cudaError_t cudaGraphAddMemcpyNodeToSymbol(cudaGraphNode_t* node, cudaGraph_t graph,
                                           const cudaGraphNode_t* after, size_t count, const void* symbol,
                                           const void* from, size_t bytes, size_t offset,
                                           cudaMemcpyKind kind) {
  return add(node, graph, after, count, copying(copy_to_symbol, symbol, from, bytes, offset, kind));
}
cudaError_t cudaGraphMemcpyNodeSetParamsToSymbol(cudaGraphNode_t node, const void* symbol, const void* from,
                                                 size_t bytes, size_t offset, cudaMemcpyKind kind) {
  return set({}, node, copying(copy_to_symbol, symbol, from, bytes, offset, kind));
}
cudaError_t cudaGraphExecMemcpyNodeSetParamsToSymbol(cudaGraphExec_t instance, cudaGraphNode_t node,
                                                     const void* symbol, const void* from, size_t bytes,
                                                     size_t offset, cudaMemcpyKind kind) {
  return set(instance, node, copying(copy_to_symbol, symbol, from, bytes, offset, kind));
}

cudaError_t cudaGraphAddMemcpyNodeFromSymbol(cudaGraphNode_t* node, cudaGraph_t graph,
                                             const cudaGraphNode_t* after, size_t count, void* to,
                                             const void* symbol, size_t bytes, size_t offset,
                                             cudaMemcpyKind kind) {
  return add(node, graph, after, count, copying(copy_from_symbol, to, symbol, bytes, offset, kind));
}
cudaError_t cudaGraphMemcpyNodeSetParamsFromSymbol(cudaGraphNode_t node, void* to, const void* symbol,
                                                   size_t bytes, size_t offset, cudaMemcpyKind kind) {
  return set({}, node, copying(copy_from_symbol, to, symbol, bytes, offset, kind));
}
cudaError_t cudaGraphExecMemcpyNodeSetParamsFromSymbol(cudaGraphExec_t instance, cudaGraphNode_t node,
                                                       void* to, const void* symbol, size_t bytes,
                                                       size_t offset, cudaMemcpyKind kind) {
  return set(instance, node, copying(copy_from_symbol, to, symbol, bytes, offset, kind));
}
