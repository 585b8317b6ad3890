// The driver's graphs. The runtime's have most of the bad calls.
#include "calls.cuh"

PART(every_kind_of_node) {
  const CUcontext context = start();
  int* values = zeros();
  int addend = 1;
  int calls = 0;
  void* arguments[] = {&values, &addend};
  const CUevent event = new_event();
  CUfunction function = nullptr;
  CUevent read = nullptr;
  CUgraph graph = nullptr;
  CUgraph child = new_graph();
  CUgraphExec instance = nullptr;
  CUgraphNode nodes[8] = {};
  CUkernelNodeAttrValue attribute{};
  OK(cudaGetFuncBySymbol(&function, reinterpret_cast<void*>(add)));
  CUDA_MEMSET_NODE_PARAMS fill{address(values), 0, 10, 4, 1, 1};
  CUDA_KERNEL_NODE_PARAMS kernel{function, 1, 1, 1, 1, 1, 1, 0, arguments};
  CUDA_HOST_NODE_PARAMS host{count_up, &calls};
  CUDA_MEMCPY3D copy{.srcMemoryType = CU_MEMORYTYPE_DEVICE, .srcDevice = address(values)};
  copy.dstMemoryType = CU_MEMORYTYPE_DEVICE;
  copy.dstDevice = address(values + 1);
  copy.WidthInBytes = 4;
  copy.Height = copy.Depth = 1;
  CUgraphNodeParams any{CU_GRAPH_NODE_TYPE_HOST};
  any.host = {count_up, &calls};

  TRY(cuGraphCreate(&graph, 0));
  TRY(cuGraphAddMemsetNode(&nodes[0], graph, nullptr, 0, &fill, context));
  TRY(cuGraphAddKernelNode(&nodes[1], graph, &nodes[0], 1, nullptr));
  TRY(cuGraphAddKernelNode(&nodes[1], graph, &nodes[0], 1, &kernel));
  TRY(cuGraphAddMemcpyNode(&nodes[2], graph, &nodes[1], 1, &copy, context));
  TRY(cuGraphAddHostNode(&nodes[3], graph, &nodes[2], 1, &host));
  TRY(cuGraphAddEventWaitNode(&nodes[4], graph, &nodes[3], 1, event));
  TRY(cuGraphAddEventRecordNode(&nodes[5], graph, &nodes[4], 1, event));
  TRY(cuGraphAddChildGraphNode(&nodes[6], graph, &nodes[5], 1, child));
  TRY(cuGraphAddNode(&nodes[7], graph, &nodes[6], nullptr, 1, &any));
  TRY(cuGraphMemsetNodeGetParams(nodes[0], &fill));
  TRY(cuGraphKernelNodeGetParams(nodes[0], &kernel));
  CUDA_KERNEL_NODE_PARAMS kept{};
  TRY(cuGraphKernelNodeGetParams(nodes[1], &kept));
  SEE(kept.func == function);
  TRY(cuGraphMemcpyNodeGetParams(nodes[2], &copy));
  TRY(cuGraphHostNodeGetParams(nodes[3], &host));
  TRY(cuGraphEventWaitNodeGetEvent(nodes[4], &read));
  TRY(cuGraphEventRecordNodeGetEvent(nodes[5], &read));
  SEE(read == event);
  TRY(cuGraphChildGraphNodeGetGraph(nodes[6], &child));
  TRY(cuGraphKernelNodeGetAttribute(nodes[1], CU_KERNEL_NODE_ATTRIBUTE_PRIORITY, &attribute));
  TRY(cuGraphKernelNodeSetAttribute(nodes[1], CU_KERNEL_NODE_ATTRIBUTE_PRIORITY, &attribute));

  fill.value = 20;
  addend = 2;
  copy.dstDevice += 4;
  TRY(cuGraphMemsetNodeSetParams(nodes[0], &fill));
  TRY(cuGraphKernelNodeSetParams(nodes[1], &kernel));
  TRY(cuGraphMemcpyNodeSetParams(nodes[2], &copy));
  TRY(cuGraphHostNodeSetParams(nodes[3], &host));
  TRY(cuGraphEventWaitNodeSetEvent(nodes[4], event));
  TRY(cuGraphEventRecordNodeSetEvent(nodes[5], event));
  TRY(cuGraphNodeSetParams(nodes[7], &any));
  TRY(cuGraphInstantiate(&instance, graph, 0));
  TRY(cuGraphUpload(instance, nullptr));
  TRY(cuGraphLaunch(instance, nullptr));
  SEE(fetch(values + 2));

  fill.value = 30;
  addend = 3;
  copy.dstDevice += 4;
  TRY(cuGraphExecMemsetNodeSetParams(instance, nodes[0], &fill, context));
  TRY(cuGraphExecKernelNodeSetParams(instance, nodes[0], &kernel));
  TRY(cuGraphExecKernelNodeSetParams(instance, nodes[1], &kernel));
  TRY(cuGraphExecMemcpyNodeSetParams(instance, nodes[2], &copy, context));
  TRY(cuGraphExecHostNodeSetParams(instance, nodes[3], &host));
  TRY(cuGraphExecEventWaitNodeSetEvent(instance, nodes[4], event));
  TRY(cuGraphExecEventRecordNodeSetEvent(instance, nodes[5], event));
  TRY(cuGraphExecChildGraphNodeSetParams(instance, nodes[6], new_graph()));
  TRY(cuGraphExecNodeSetParams(instance, nodes[7], &any));
  OK(cuGraphLaunch(instance, nullptr));
  SEE(fetch(values + 3));
  SEE(calls);

  unsigned is_enabled = 0;
  cuuint64_t flags = 0;
  CUgraphExecUpdateResultInfo update{};
  TRY(cuGraphNodeSetEnabled(instance, nodes[1], 0));
  TRY(cuGraphNodeGetEnabled(instance, nodes[1], &is_enabled));
  TRY(cuGraphNodeGetEnabled(instance, nodes[3], &is_enabled));
  TRY(cuGraphExecGetFlags(instance, &flags));
  TRY(cuGraphExecUpdate(instance, graph, &update));
  OK(cuGraphLaunch(instance, nullptr));
  SEE(fetch(values + 2));
  TRY(cuGraphExecDestroy(instance));
  TRY(cuGraphDestroy(graph));
}

PART(shape) {
  const CUgraph graph = new_graph();
  CUgraph clone = nullptr;
  CUgraphExec instance = nullptr;
  CUgraphNode first = nullptr;
  CUgraphNode second = nullptr;
  CUgraphNodeType type{};
  CUDA_GRAPH_INSTANTIATE_PARAMS params{};
  size_t count = 0;
  TRY(cuGraphAddEmptyNode(&first, graph, nullptr, 0));
  TRY(cuGraphAddEmptyNode(&second, graph, &first, 1));
  TRY(cuGraphNodeGetType(first, &type));
  TRY(cuGraphAddDependencies(graph, &second, &first, nullptr, 1));
  TRY(cuGraphInstantiateWithParams(&instance, graph, &params));
  SEE(params.result_out);
  TRY(cuGraphGetRootNodes(graph, nullptr, &count));
  SEE(count);
  TRY(cuGraphRemoveDependencies(graph, &first, &second, nullptr, 1));
  TRY(cuGraphGetEdges(graph, nullptr, nullptr, nullptr, &count));
  SEE(count);
  TRY(cuGraphNodeGetDependencies(first, nullptr, nullptr, &count));
  SEE(count);
  TRY(cuGraphNodeGetDependentNodes(first, nullptr, nullptr, &count));
  SEE(count);
  TRY(cuGraphClone(&clone, graph));
  TRY(cuGraphNodeFindInClone(&second, first, clone));
  TRY(cuGraphDestroyNode(second));
  TRY(cuGraphGetNodes(clone, nullptr, &count));
  SEE(count);
}

PART(memory_and_user_objects) {
  const CUgraph graph = new_graph();
  CUgraphNode node = nullptr;
  CUdeviceptr freed = 0;
  CUuserObject object = nullptr;
  CUDA_MEM_ALLOC_NODE_PARAMS params{{CU_MEM_ALLOCATION_TYPE_PINNED, {}, {CU_MEM_LOCATION_TYPE_DEVICE}}};
  uint64_t value = 0;
  static int destroyed = 0;
  TRY(cuGraphAddMemAllocNode(&node, graph, nullptr, 0, &params));
  params.bytesize = 64;
  TRY(cuGraphAddMemAllocNode(&node, graph, nullptr, 0, &params));
  TRY(cuGraphMemAllocNodeGetParams(node, &params));
  TRY(cuGraphAddMemFreeNode(&node, graph, &node, 1, params.dptr));
  TRY(cuGraphMemFreeNodeGetParams(node, &freed));
  SEE(freed == params.dptr);
  TRY(cuGraphAddMemFreeNode(&node, new_graph(), nullptr, 0, params.dptr));
  TRY(cuDeviceGetGraphMemAttribute(0, CU_GRAPH_MEM_ATTR_USED_MEM_CURRENT, &value));
  SEE(value);
  TRY(cuDeviceSetGraphMemAttribute(0, CU_GRAPH_MEM_ATTR_RESERVED_MEM_HIGH, &value));
  TRY(cuDeviceGraphMemTrim(0));
  TRY(cuUserObjectCreate(&object, &destroyed, nullptr, 1, CU_USER_OBJECT_NO_DESTRUCTOR_SYNC));
  TRY(cuUserObjectCreate(&object, &destroyed, count_up, 1, CU_USER_OBJECT_NO_DESTRUCTOR_SYNC));
  TRY(cuUserObjectRetain(object, 1));
  TRY(cuGraphRetainUserObject(graph, object, 1, 0));
  TRY(cuGraphReleaseUserObject(graph, object, 1));
  TRY(cuUserObjectRelease(object, 2));
}
