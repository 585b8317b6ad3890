// The runtime's graphs: their shape, their instances, and what they own.
#include "calls.cuh"

__global__ void times(int* values, int factor) { values[threadIdx.x] *= factor; }

cudaGraphNode_t kernel_node(cudaGraph_t graph, void (*kernel)(int*, int), int* values, int number,
                            std::vector<cudaGraphNode_t> after = {}) {
  void* arguments[] = {&values, &number};
  const cudaKernelNodeParams params{reinterpret_cast<void*>(kernel), 1, 1, 0, arguments};
  cudaGraphNode_t node = nullptr;
  OK(cudaGraphAddKernelNode(&node, graph, after.data(), after.size(), &params));
  return node;
}

PART(shape) {
  int* value = zeros();
  cudaGraph_t graph = nullptr;
  cudaGraph_t clone = nullptr;
  cudaGraphExec_t instance = nullptr;
  cudaGraphNode_t node = nullptr;
  cudaGraphNode_t from[4] = {};
  cudaGraphNode_t to[4] = {};
  cudaGraphNodeType type{};
  size_t count = 0;
  TRY(cudaGraphCreate(&graph, 1));
  TRY(cudaGraphCreate(nullptr, 0));
  TRY(cudaGraphCreate(&graph, 0));
  const cudaGraphNode_t second = kernel_node(graph, times, value, 3);
  const cudaGraphNode_t first = kernel_node(graph, add, value, 2);
  const cudaGraphNode_t foreign = kernel_node(new_graph(), add, value, 2);
  const cudaGraphNode_t twice[] = {first, first};
  TRY(cudaGraphAddEmptyNode(&node, graph, twice, 2));
  TRY(cudaGraphAddEmptyNode(&node, graph, &foreign, 1));
  TRY(cudaGraphAddEmptyNode(&node, graph, nullptr, 1));
  TRY(cudaGraphAddEmptyNode(&node, nullptr, nullptr, 0));
  TRY(cudaGraphAddEmptyNode(&node, graph, &second, 1));
  TRY(cudaGraphNodeGetType(node, &type));
  SEE(type);
  TRY(cudaGraphNodeGetType(nullptr, &type));
  TRY(cudaGraphAddDependencies(graph, &first, &second, nullptr, 1));
  TRY(cudaGraphAddDependencies(graph, &first, &second, nullptr, 1));
  TRY(cudaGraphAddDependencies(graph, &first, &first, nullptr, 1));
  TRY(cudaGraphAddDependencies(graph, &first, &foreign, nullptr, 1));
  TRY(cudaGraphAddDependencies(graph, nullptr, nullptr, nullptr, 0));
  TRY(cudaGraphAddDependencies(graph, &node, &first, nullptr, 1));
  TRY(cudaGraphInstantiate(&instance, graph));
  TRY(cudaGraphRemoveDependencies(graph, &node, &first, nullptr, 1));
  TRY(cudaGraphRemoveDependencies(graph, &node, &first, nullptr, 1));
  TRY(cudaGraphGetNodes(graph, nullptr, &count));
  SEE(count);
  count = 4;
  TRY(cudaGraphGetNodes(graph, from, &count));
  SEE(count);
  SEE(from[0] == second && from[2] == node && from[3] == nullptr);
  count = 0;
  TRY(cudaGraphGetNodes(graph, from, &count));
  TRY(cudaGraphGetNodes(graph, from, nullptr));
  count = 4;
  TRY(cudaGraphGetRootNodes(graph, from, &count));
  SEE(count == 1 && from[0] == first);
  count = 4;
  TRY(cudaGraphGetEdges(graph, from, to, nullptr, &count));
  SEE(count);
  TRY(cudaGraphGetEdges(graph, from, nullptr, nullptr, &count));
  TRY(cudaGraphNodeGetDependencies(second, from, nullptr, &count));
  SEE(count == 1 && from[0] == first);
  TRY(cudaGraphNodeGetDependentNodes(second, from, nullptr, &count));
  SEE(count == 1 && from[0] == node);
  TRY(cudaGraphClone(&clone, graph));
  TRY(cudaGraphClone(&clone, nullptr));
  TRY(cudaGraphNodeFindInClone(&node, foreign, clone));
  TRY(cudaGraphNodeFindInClone(&node, second, clone));
  TRY(cudaGraphDestroyNode(node));
  TRY(cudaGraphDestroyNode(nullptr));
  TRY(cudaGraphNodeFindInClone(&node, second, clone));
  for (const cudaGraph_t each : {graph, clone}) {
    OK(cudaGraphInstantiate(&instance, each));
    TRY(cudaGraphDestroy(each));
    TRY(cudaGraphLaunch(instance, nullptr));
    SEE(fetch(value));
  }
  TRY(cudaGraphDestroy(nullptr));
}

PART(instances) {
  int* value = zeros();
  const cudaStream_t stream = new_stream();
  const cudaGraph_t graph = new_graph();
  cudaGraphExec_t instance = nullptr;
  cudaGraphExecUpdateResultInfo update{};
  cudaGraphNode_t empty = nullptr;
  unsigned long long flags = 0;
  unsigned is_enabled = 0;
  const cudaGraphNode_t first = kernel_node(graph, add, value, 1);
  const cudaGraphNode_t second = kernel_node(graph, times, value, 10, {first});
  TRY(cudaGraphInstantiate(&instance, nullptr));
  TRY(cudaGraphInstantiateWithFlags(&instance, graph, 1 << 10));
  TRY(cudaGraphInstantiateWithFlags(&instance, graph, cudaGraphInstantiateFlagUpload));
  cudaGraphInstantiateParams params{cudaGraphInstantiateFlagUpload | cudaGraphInstantiateFlagAutoFreeOnLaunch,
                                    stream};
  TRY(cudaGraphInstantiateWithParams(&instance, graph, nullptr));
  TRY(cudaGraphInstantiateWithParams(&instance, graph, &params));
  SEE(params.result_out);
  TRY(cudaGraphExecGetFlags(instance, &flags));
  SEE(flags);
  TRY(cudaGraphUpload(instance, stream));
  TRY(cudaGraphUpload(nullptr, stream));
  TRY(cudaGraphLaunch(nullptr, stream));
  TRY(cudaGraphNodeSetEnabled(instance, second, 0));
  TRY(cudaGraphNodeGetEnabled(instance, second, &is_enabled));
  SEE(is_enabled);
  OK(cudaGraphLaunch(instance, stream));
  SEE(fetch(value));

  const cudaGraph_t other = new_graph();
  const cudaGraphNode_t other_first = kernel_node(other, times, value, 7);
  TRY(cudaGraphNodeSetEnabled(instance, other_first, 0));
  TRY(cudaGraphExecUpdate(instance, other, &update));
  SEE(update.result);
  const cudaGraphNode_t other_second = kernel_node(other, add, value, 100);
  TRY(cudaGraphExecUpdate(instance, other, &update));
  SEE(update.result);
  OK(cudaGraphAddDependencies(other, &other_first, &other_second, nullptr, 1));
  TRY(cudaGraphExecUpdate(instance, other, &update));
  SEE(update.result);
  OK(cudaGraphLaunch(instance, stream));
  SEE(fetch(value));
  OK(cudaGraphDestroyNode(other_second));
  OK(cudaGraphAddEmptyNode(&empty, other, &other_first, 1));
  TRY(cudaGraphExecUpdate(instance, other, &update));
  SEE(update.result);
  SEE(update.errorNode == empty);
  TRY(cudaGraphExecDestroy(instance));
  TRY(cudaGraphExecDestroy(nullptr));
  OK(cudaGraphInstantiate(&instance, other));
  TRY(cudaGraphNodeSetEnabled(instance, empty, 0));
}

uint64_t graph_bytes(cudaGraphMemAttributeType name) {
  uint64_t value = 0;
  OK(cudaDeviceGetGraphMemAttribute(0, name, &value));
  return value;
}

PART(memory) {
  int* result = zeros();
  const cudaStream_t stream = new_stream();
  const cudaGraph_t graph = new_graph();
  const cudaGraph_t freeing = new_graph();
  cudaGraph_t clone = nullptr;
  cudaGraphNode_t allocation = nullptr;
  cudaGraphNode_t node = nullptr;
  cudaGraphExec_t instance = nullptr;
  cudaGraphExec_t other = nullptr;
  cudaMemAllocNodeParams params{};
  cudaMemAllocNodeParams read{};
  void* pointer = nullptr;
  uint64_t value = 0;
  params.bytesize = 1000;
  TRY(cudaGraphAddMemAllocNode(&allocation, graph, nullptr, 0, &params));
  params.poolProps.allocType = cudaMemAllocationTypePinned;
  params.poolProps.location.type = cudaMemLocationTypeDevice;
  TRY(cudaGraphAddMemAllocNode(&allocation, graph, nullptr, 0, &params));
  TRY(cudaGraphMemAllocNodeGetParams(allocation, &read));
  SEE(read.dptr == params.dptr);
  SEE(read.bytesize);
  const cudaMemsetParams fill{params.dptr, 0, 5, 4, 1, 1};
  OK(cudaGraphAddMemsetNode(&node, graph, &allocation, 1, &fill));
  OK(cudaGraphAddMemcpyNode1D(&node, graph, &node, 1, result, params.dptr, 4, cudaMemcpyDefault));
  TRY(cudaGraphClone(&clone, graph));
  TRY(cudaGraphAddChildGraphNode(&allocation, new_graph(), nullptr, 0, graph));
  TRY(cudaGraphDestroyNode(node));
  TRY(cudaGraphInstantiate(&instance, graph));
  TRY(cudaGraphInstantiate(&other, graph));
  TRY(cudaGraphLaunch(instance, stream));
  SEE(fetch(result));
  SEE(fetch(params.dptr));
  SEE(graph_bytes(cudaGraphMemAttrUsedMemCurrent));
  TRY(cudaGraphLaunch(instance, stream));
  TRY(cudaFree(params.dptr));
  TRY(cudaFree(params.dptr));
  TRY(cudaGraphLaunch(instance, stream));
  TRY(cudaGraphAddMemFreeNode(&node, freeing, nullptr, 0, result));
  TRY(cudaGraphAddMemFreeNode(&node, freeing, nullptr, 0, params.dptr));
  TRY(cudaGraphMemFreeNodeGetParams(node, &pointer));
  SEE(pointer == params.dptr);
  TRY(cudaGraphAddMemFreeNode(&node, freeing, nullptr, 0, params.dptr));
  OK(cudaGraphInstantiate(&other, freeing));
  TRY(cudaGraphLaunch(other, stream));
  TRY(cudaGraphLaunch(other, stream));
  OK(cudaGraphExecDestroy(instance));
  TRY(cudaGraphInstantiate(&instance, graph, cudaGraphInstantiateFlagAutoFreeOnLaunch));
  TRY(cudaGraphLaunch(instance, stream));
  TRY(cudaGraphLaunch(instance, stream));
  TRY(cudaFreeAsync(params.dptr, stream));
  OK(cudaStreamSynchronize(stream));
  SEE(graph_bytes(cudaGraphMemAttrReservedMemCurrent));
  TRY(cudaDeviceGraphMemTrim(0));
  SEE(graph_bytes(cudaGraphMemAttrUsedMemCurrent));
  SEE(graph_bytes(cudaGraphMemAttrReservedMemCurrent));
  SEE(graph_bytes(cudaGraphMemAttrUsedMemHigh));
  TRY(cudaDeviceSetGraphMemAttribute(0, cudaGraphMemAttrUsedMemHigh, &value));
  SEE(graph_bytes(cudaGraphMemAttrUsedMemHigh));
  TRY(cudaDeviceSetGraphMemAttribute(0, cudaGraphMemAttrUsedMemCurrent, &value));
  TRY(cudaDeviceGraphMemTrim(1));
}

// A destructor runs on another thread, some time after the last reference has gone.
int after_a_while(const volatile int& count) {
  OK(cudaDeviceSynchronize());
  usleep(200000);
  return count;
}

PART(user_objects) {
  const cudaGraph_t graph = new_graph();
  cudaGraphExec_t instance = nullptr;
  cudaUserObject_t object = nullptr;
  int destroyed = 0;
  TRY(cudaUserObjectCreate(&object, &destroyed, count_up, 1, 0));
  TRY(cudaUserObjectCreate(&object, &destroyed, count_up, 0, cudaUserObjectNoDestructorSync));
  TRY(cudaUserObjectCreate(&object, &destroyed, count_up, 1, cudaUserObjectNoDestructorSync));
  TRY(cudaUserObjectRetain(object, 0));
  TRY(cudaUserObjectRetain(object, 2));
  TRY(cudaUserObjectRelease(object, 0));
  TRY(cudaUserObjectRelease(object, 2));
  TRY(cudaGraphRetainUserObject(graph, object, 1, 2));
  TRY(cudaGraphRetainUserObject(graph, object, 1, cudaGraphUserObjectMove));
  TRY(cudaGraphRetainUserObject(graph, object, 1, 0));
  TRY(cudaGraphReleaseUserObject(graph, object, 1));
  OK(cudaGraphInstantiate(&instance, graph));
  OK(cudaGraphDestroy(graph));
  SEE(after_a_while(destroyed));
  OK(cudaGraphExecDestroy(instance));
  SEE(after_a_while(destroyed));
}
