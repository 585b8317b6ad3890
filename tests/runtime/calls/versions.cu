// The earlier versions of the driver's functions, which bindings to other languages look up by name, and the
// versions for --default-stream per-thread.
#include "calls.cuh"

// Declares a function under a symbol that the header no longer chooses.
#define EARLIER(name, ...) extern "C" CUresult earlier_##name(__VA_ARGS__) asm(#name)

using Nodes = const CUgraphNode*;
EARLIER(cuCtxCreate_v2, CUcontext*, unsigned, CUdevice);
EARLIER(cuDeviceGetUuid, CUuuid*, CUdevice);
EARLIER(cuDevicePrimaryCtxRelease, CUdevice);
EARLIER(cuDevicePrimaryCtxReset, CUdevice);
EARLIER(cuEventElapsedTime, float*, CUevent, CUevent);
EARLIER(cuGetProcAddress, const char*, void**, int, cuuint64_t);
EARLIER(cuMemAdvise, CUdeviceptr, size_t, CUmem_advise, CUdevice);
EARLIER(cuMemPrefetchAsync, CUdeviceptr, size_t, CUdevice, CUstream);
EARLIER(cuStreamGetCaptureInfo_v2, CUstream, CUstreamCaptureStatus*, cuuint64_t*, CUgraph*, Nodes*, size_t*);
EARLIER(cuStreamUpdateCaptureDependencies, CUstream, CUgraphNode*, size_t, unsigned);
EARLIER(cuGraphInstantiate_v2, CUgraphExec*, CUgraph, CUgraphNode*, char*, size_t);
EARLIER(cuGraphAddNode, CUgraphNode*, CUgraph, Nodes, size_t, CUgraphNodeParams*);
EARLIER(cuGraphAddKernelNode, CUgraphNode*, CUgraph, Nodes, size_t, const CUDA_KERNEL_NODE_PARAMS_v1*);
EARLIER(cuGraphExecKernelNodeSetParams, CUgraphExec, CUgraphNode, const CUDA_KERNEL_NODE_PARAMS_v1*);
EARLIER(cuGraphGetEdges, CUgraph, CUgraphNode*, CUgraphNode*, size_t*);
EARLIER(cuGraphNodeGetDependencies, CUgraphNode, CUgraphNode*, size_t*);
EARLIER(cuGraphNodeGetDependentNodes, CUgraphNode, CUgraphNode*, size_t*);
EARLIER(cuGraphAddDependencies, CUgraph, Nodes, Nodes, size_t);
EARLIER(cuGraphRemoveDependencies, CUgraph, Nodes, Nodes, size_t);
EARLIER(cuMemsetD8Async_ptsz, CUdeviceptr, unsigned char, size_t, CUstream);
EARLIER(cuMemcpyDtoH_v2_ptds, void*, CUdeviceptr, size_t);

PART(contexts_and_memory) {
  CUcontext context = nullptr;
  CUuuid uuid{};
  CUdeviceptr managed = 0;
  void* function = nullptr;
  float ms = 0;
  OK(cuInit(0));
  TRY(earlier_cuGetProcAddress("cuInit", &function, 11030, 0));
  TRY(earlier_cuGetProcAddress("cuNoSuchThing", &function, 11030, 0));
  TRY(earlier_cuDeviceGetUuid(&uuid, 0));
  OK(cuDevicePrimaryCtxRetain(&context, 0));
  TRY(earlier_cuDevicePrimaryCtxRelease(0));
  TRY(earlier_cuDevicePrimaryCtxReset(0));
  TRY(earlier_cuCtxCreate_v2(&context, 0, 0));
  OK(cuMemAllocManaged(&managed, 64, CU_MEM_ATTACH_GLOBAL));
  for (const CUdevice device : {0, 1, CU_DEVICE_CPU}) {
    TRY(earlier_cuMemAdvise(managed, 64, CU_MEM_ADVISE_SET_PREFERRED_LOCATION, device));
    TRY(earlier_cuMemPrefetchAsync(managed, 64, device, nullptr));
  }
  const CUevent event = new_event();
  TRY(earlier_cuEventElapsedTime(&ms, event, event));
  OK(cuEventRecord(event, nullptr));
  OK(cuCtxSynchronize());
  TRY(earlier_cuEventElapsedTime(&ms, event, event));
}

PART(graphs) {
  int* sum = zeros();
  int value = 1;
  void* arguments[] = {&sum, &value};
  CUDA_KERNEL_NODE_PARAMS_v1 kernel{nullptr, 1, 1, 1, 1, 1, 1, 0, arguments};
  CUgraphNodeParams empty{CU_GRAPH_NODE_TYPE_EMPTY};
  CUgraph graph = nullptr;
  CUgraphExec instance = nullptr;
  CUgraphNode first = nullptr;
  CUgraphNode second = nullptr;
  CUstreamCaptureStatus status{};
  Nodes tails = nullptr;
  size_t count = 0;
  OK(cudaGetFuncBySymbol(&kernel.func, reinterpret_cast<void*>(add)));
  OK(cuStreamBeginCapture(CU_STREAM_PER_THREAD, CU_STREAM_CAPTURE_MODE_GLOBAL));
  TRY(earlier_cuMemsetD8Async_ptsz(address(sum), 7, 1, nullptr));
  TRY(earlier_cuStreamGetCaptureInfo_v2(CU_STREAM_PER_THREAD, &status, nullptr, &graph, &tails, &count));
  SEE(count);
  TRY(earlier_cuGraphAddKernelNode(&first, graph, tails, count, &kernel));
  TRY(earlier_cuStreamUpdateCaptureDependencies(CU_STREAM_PER_THREAD, &first, 1, 1));
  TRY(cuStreamEndCapture(CU_STREAM_PER_THREAD, &graph));
  TRY(earlier_cuGraphAddNode(&second, graph, &first, 1, &empty));
  TRY(earlier_cuGraphRemoveDependencies(graph, &first, &second, 1));
  TRY(earlier_cuGraphNodeGetDependentNodes(first, nullptr, &count));
  SEE(count);
  TRY(earlier_cuGraphAddDependencies(graph, &second, &first, 1));
  TRY(earlier_cuGraphNodeGetDependencies(first, nullptr, &count));
  SEE(count);
  TRY(earlier_cuGraphGetEdges(graph, nullptr, nullptr, &count));
  SEE(count);
  TRY(earlier_cuGraphInstantiate_v2(&instance, graph, nullptr, nullptr, 0));
  value = 10;
  TRY(earlier_cuGraphExecKernelNodeSetParams(instance, first, &kernel));
  OK(cuGraphLaunch(instance, CU_STREAM_PER_THREAD));
  TRY(earlier_cuMemcpyDtoH_v2_ptds(&value, address(sum), 4));
  SEE(value);
  OK(cuStreamBeginCapture(CU_STREAM_PER_THREAD, CU_STREAM_CAPTURE_MODE_GLOBAL));
  TRY(earlier_cuMemcpyDtoH_v2_ptds(&value, address(sum), 4));
  TRY(cuStreamEndCapture(CU_STREAM_PER_THREAD, &graph));
}
