// The runtime's graph nodes, each added, read, and changed in the graph and in an instance.
#include "calls.cuh"

__device__ int table[4];

cudaGraphExec_t instance;

void instantiate(cudaGraph_t graph) { OK(cudaGraphInstantiate(&instance, graph)); }

int after_launch(const void* pointer) {
  OK(cudaGraphLaunch(instance, nullptr));
  return fetch(pointer);
}

PART(kernels) {
  int* sum = zeros();
  int value = 1;
  void* arguments[] = {&sum, &value};
  const cudaGraph_t graph = new_graph();
  cudaGraphNode_t node = nullptr;
  cudaKernelNodeParams params{nullptr, 1, 1, 0, arguments};
  cudaKernelNodeParams read{};
  cudaKernelNodeAttrValue attribute{};
  cudaMemsetParams fill{};
  TRY(cudaGraphAddKernelNode(&node, graph, nullptr, 0, nullptr));
  TRY(cudaGraphAddKernelNode(&node, graph, nullptr, 0, &params));
  params.func = reinterpret_cast<void*>(add);
  params.blockDim = 2048;
  TRY(cudaGraphAddKernelNode(&node, graph, nullptr, 0, &params));
  params.blockDim = 1;
  params.sharedMemBytes = 1 << 20;
  TRY(cudaGraphAddKernelNode(&node, graph, nullptr, 0, &params));
  params.sharedMemBytes = 0;
  TRY(cudaGraphAddKernelNode(&node, graph, nullptr, 0, &params));
  value = 10;
  TRY(cudaGraphKernelNodeGetParams(node, &read));
  SEE(read.func == params.func);
  SEE(*static_cast<int*>(read.kernelParams[1]));
  TRY(cudaGraphMemsetNodeGetParams(node, &fill));
  instantiate(graph);
  TRY(cudaGraphKernelNodeSetParams(node, &params));
  SEE(after_launch(sum));
  value = 100;
  TRY(cudaGraphExecKernelNodeSetParams(instance, node, &params));
  SEE(after_launch(sum));
  params.gridDim = 0;
  TRY(cudaGraphKernelNodeSetParams(node, &params));
  TRY(cudaGraphExecKernelNodeSetParams(instance, node, &params));
  attribute.priority = -1;
  TRY(cudaGraphKernelNodeSetAttribute(node, cudaKernelNodeAttributePriority, &attribute));
  TRY(cudaGraphKernelNodeGetAttribute(node, cudaKernelNodeAttributePriority, &attribute));
  SEE(attribute.priority);
  TRY(cudaGraphKernelNodeGetAttribute(node, cudaKernelNodeAttributeCooperative, &attribute));
  SEE(attribute.cooperative);
  TRY(cudaGraphKernelNodeGetAttribute(node, cudaLaunchAttributeSynchronizationPolicy, &attribute));
  attribute.clusterDim = {2, 1, 1};
  TRY(cudaGraphKernelNodeSetAttribute(node, cudaKernelNodeAttributeClusterDimension, &attribute));
}

PART(copies) {
  int* device = zeros();
  static int host[] = {1, 2, 3, 4, 5, 6, 7, 8};
  const cudaGraph_t graph = new_graph();
  cudaGraphNode_t node = nullptr;
  cudaMemcpy3DParms copy{.srcPtr = {host, 4, 4, 1}, .dstPtr = {device, 4, 4, 1}, .extent = {4, 1, 1}};
  cudaMemcpy3DParms read{};
  copy.kind = cudaMemcpyHostToDevice;
  TRY(cudaGraphAddMemcpyNode1D(&node, graph, nullptr, 0, device, host, 512, cudaMemcpyDefault));
  TRY(cudaGraphAddMemcpyNode1D(&node, graph, nullptr, 0, device, host, 0, cudaMemcpyDefault));
  TRY(cudaGraphAddMemcpyNode1D(&node, graph, nullptr, 0, device, host, 4, cudaMemcpyKind(9)));
  TRY(cudaGraphAddMemcpyNode(&node, graph, nullptr, 0, &copy));
  TRY(cudaGraphMemcpyNodeGetParams(node, &read));
  SEE(read.srcPtr.ptr == host && read.dstPtr.ptr == device);
  SEE(read.extent.width);
  SEE(read.kind);
  copy.srcPtr.ptr = host + 1;
  TRY(cudaGraphMemcpyNodeSetParams(node, &copy));
  instantiate(graph);
  SEE(after_launch(device));
  copy.srcPtr.ptr = host + 2;
  TRY(cudaGraphExecMemcpyNodeSetParams(instance, node, &copy));
  SEE(after_launch(device));
  TRY(cudaGraphExecMemcpyNodeSetParams1D(instance, node, device, host + 3, 4, cudaMemcpyHostToDevice));
  SEE(after_launch(device));
  TRY(cudaGraphExecMemcpyNodeSetParams1D(instance, node, device, host, 0, cudaMemcpyHostToDevice));
  TRY(cudaGraphExecMemcpyNodeSetParams1D(instance, node, host, device, 4, cudaMemcpyDeviceToHost));
  copy.extent.height = 2;
  TRY(cudaGraphExecMemcpyNodeSetParams(instance, node, &copy));
  TRY(cudaGraphMemcpyNodeSetParams1D(node, device, host + 4, 4, cudaMemcpyHostToDevice));
  instantiate(graph);
  SEE(after_launch(device));

  const cudaGraph_t symbols = new_graph();
  const auto in = cudaMemcpyHostToDevice;
  const auto within = cudaMemcpyDeviceToDevice;
  cudaGraphNode_t later = nullptr;
  TRY(cudaGraphAddMemcpyNodeToSymbol(&node, symbols, nullptr, 0, table, host, 20, 0, in));
  TRY(cudaGraphAddMemcpyNodeToSymbol(&node, symbols, nullptr, 0, host, host, 16, 0, in));
  TRY(cudaGraphAddMemcpyNodeToSymbol(&node, symbols, nullptr, 0, table, host, 16, 0, in));
  TRY(cudaGraphAddMemcpyNodeFromSymbol(&later, symbols, &node, 1, device, table, 4, 0, in));
  TRY(cudaGraphAddMemcpyNodeFromSymbol(&later, symbols, &node, 1, device, table, 4, 0, within));
  TRY(cudaGraphMemcpyNodeSetParamsToSymbol(node, table, host + 1, 16, 0, in));
  TRY(cudaGraphMemcpyNodeSetParamsFromSymbol(later, device, table, 4, 4, within));
  instantiate(symbols);
  SEE(after_launch(device));
  TRY(cudaGraphExecMemcpyNodeSetParamsToSymbol(instance, node, table, host + 4, 16, 0, in));
  TRY(cudaGraphExecMemcpyNodeSetParamsFromSymbol(instance, later, device, table, 4, 12, within));
  SEE(after_launch(device));
}

PART(fills_and_host_functions) {
  int* device = zeros();
  int counts[3] = {};
  const cudaGraph_t graph = new_graph();
  cudaGraphNode_t node = nullptr;
  cudaMemsetParams fill{device, 0, 1, 3, 1, 1};
  cudaHostNodeParams host{nullptr, counts};
  TRY(cudaGraphAddMemsetNode(&node, graph, nullptr, 0, &fill));
  fill = {device, 0, 1, 4, 0, 1};
  TRY(cudaGraphAddMemsetNode(&node, graph, nullptr, 0, &fill));
  fill = {device, 0, 0x102, 1, 4, 1};
  TRY(cudaGraphAddMemsetNode(&node, graph, nullptr, 0, &fill));
  fill = {device, 0, 1, 2, 2, 1};
  TRY(cudaGraphAddMemsetNode(&node, graph, nullptr, 0, &fill));
  fill.value = 2;
  TRY(cudaGraphMemsetNodeSetParams(node, &fill));
  TRY(cudaGraphMemsetNodeGetParams(node, &fill));
  SEE(fill.value);
  instantiate(graph);
  SEE(after_launch(device));
  fill.value = 3;
  TRY(cudaGraphExecMemsetNodeSetParams(instance, node, &fill));
  SEE(after_launch(device));
  fill = {device, 64, 1, 2, 2, 2};
  TRY(cudaGraphExecMemsetNodeSetParams(instance, node, &fill));

  TRY(cudaGraphAddHostNode(&node, graph, nullptr, 0, &host));
  host.fn = count_up;
  TRY(cudaGraphAddHostNode(&node, graph, nullptr, 0, &host));
  TRY(cudaGraphExecHostNodeSetParams(instance, node, &host));
  host.userData = counts + 1;
  TRY(cudaGraphHostNodeSetParams(node, &host));
  TRY(cudaGraphHostNodeGetParams(node, &host));
  instantiate(graph);
  SEE(after_launch(host.userData));
  host.userData = counts + 2;
  TRY(cudaGraphExecHostNodeSetParams(instance, node, &host));
  SEE(after_launch(host.userData));
  SEE(counts[0]);
}

PART(events) {
  const cudaGraph_t graph = new_graph();
  const cudaEvent_t events[] = {new_event(), new_event(), new_event()};
  cudaEvent_t read = nullptr;
  cudaGraphNode_t wait = nullptr;
  cudaGraphNode_t record = nullptr;
  float ms = 0;
  TRY(cudaGraphAddEventWaitNode(&wait, graph, nullptr, 0, nullptr));
  TRY(cudaGraphAddEventWaitNode(&wait, graph, nullptr, 0, events[0]));
  TRY(cudaGraphAddEventRecordNode(&record, graph, &wait, 1, nullptr));
  TRY(cudaGraphAddEventRecordNode(&record, graph, &wait, 1, events[0]));
  TRY(cudaGraphEventWaitNodeSetEvent(wait, events[1]));
  TRY(cudaGraphEventWaitNodeSetEvent(record, events[1]));
  TRY(cudaGraphEventRecordNodeSetEvent(record, events[2]));
  TRY(cudaGraphEventWaitNodeGetEvent(wait, &read));
  SEE(read == events[1]);
  TRY(cudaGraphEventRecordNodeGetEvent(record, &read));
  SEE(read == events[2]);
  instantiate(graph);
  TRY(cudaGraphExecEventWaitNodeSetEvent(instance, wait, events[2]));
  TRY(cudaGraphExecEventRecordNodeSetEvent(instance, record, events[0]));
  OK(cudaGraphLaunch(instance, nullptr));
  OK(cudaDeviceSynchronize());
  TRY(cudaEventElapsedTime(&ms, events[0], events[0]));
  TRY(cudaEventElapsedTime(&ms, events[2], events[2]));
}

PART(children_and_any_type) {
  int* sum = zeros();
  int value = 1;
  void* arguments[] = {&sum, &value};
  const cudaGraph_t graph = new_graph();
  const cudaGraph_t child = new_graph();
  cudaGraph_t copy = nullptr;
  cudaGraphNode_t kernel = nullptr;
  cudaGraphNode_t node = nullptr;
  cudaGraphNodeParams params{cudaGraphNodeTypeKernel};
  params.kernel.func = reinterpret_cast<void*>(add);
  params.kernel.gridDim = params.kernel.blockDim = {1, 1, 1};
  params.kernel.kernelParams = arguments;
  TRY(cudaGraphAddNode(&kernel, child, nullptr, nullptr, 0, nullptr));
  TRY(cudaGraphAddNode(&kernel, child, nullptr, nullptr, 0, &params));
  TRY(cudaGraphAddChildGraphNode(&node, graph, nullptr, 0, nullptr));
  TRY(cudaGraphAddChildGraphNode(&node, graph, nullptr, 0, child));
  TRY(cudaGraphChildGraphNodeGetGraph(node, &copy));
  SEE(copy == child);
  TRY(cudaGraphDestroy(copy));
  value = 10;
  TRY(cudaGraphNodeSetParams(kernel, &params));
  TRY(cudaGraphNodeSetParams(node, &params));
  instantiate(graph);
  SEE(after_launch(sum));
  TRY(cudaGraphExecChildGraphNodeSetParams(instance, node, child));
  SEE(after_launch(sum));
  TRY(cudaGraphExecChildGraphNodeSetParams(instance, node, new_graph()));
  instantiate(child);
  value = 100;
  TRY(cudaGraphExecNodeSetParams(instance, kernel, &params));
  SEE(after_launch(sum));

  cudaGraphNodeParams unknown{cudaGraphNodeType(99)};
  TRY(cudaGraphAddNode(&node, graph, nullptr, nullptr, 0, &unknown));
  cudaGraphNodeParams allocation{cudaGraphNodeTypeMemAlloc};
  allocation.alloc.poolProps.allocType = cudaMemAllocationTypePinned;
  allocation.alloc.poolProps.location.type = cudaMemLocationTypeDevice;
  allocation.alloc.bytesize = 4;
  TRY(cudaGraphAddNode(&node, graph, nullptr, nullptr, 0, &allocation));
  SEE(allocation.alloc.dptr != nullptr);
  TRY(cudaGraphNodeSetParams(node, &allocation));
}
