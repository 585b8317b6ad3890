// The capture of streams, and what it forbids.
#include "calls.cuh"

constexpr auto kGlobal = cudaStreamCaptureModeGlobal;

cudaStream_t stream;
cudaGraph_t graph;

size_t nodes_in(cudaGraph_t of) {
  size_t count = 0;
  if (of != nullptr) OK(cudaGraphGetNodes(of, nullptr, &count));
  return count;
}

// Prints what the call returns, what the capture's end returns, and the nodes that it has made.
#define CAPTURED(mode, ...)                                                                              \
  {                                                                                                      \
    OK(cudaStreamBeginCapture(stream, mode));                                                            \
    const auto result = __VA_ARGS__;                                                                     \
    const cudaError_t end = cudaStreamEndCapture(stream, &graph);                                        \
    std::cout << #__VA_ARGS__ ": " << name_of(result) << ", " << name_of(end) << ", " << nodes_in(graph) \
              << std::endl;                                                                              \
  }

__device__ int variable;

PART(calls_within) {
  stream = new_stream();
  const cudaStream_t blocking = new_stream();
  const cudaStream_t apart = new_stream(cudaStreamNonBlocking);
  const cudaEvent_t unused = new_event();
  const cudaEvent_t earlier = new_event();
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<int>();
  int* device = zeros();
  int* managed = nullptr;
  void* pointer = nullptr;
  void* pinned = nullptr;
  void* pooled = nullptr;
  cudaArray_t array = nullptr;
  cudaStream_t made = nullptr;
  cudaGraphExec_t instance = nullptr;
  cudaFuncAttributes attributes{};
  size_t bytes = 0;
  float ms = 0;
  static int host[1024];
  OK(cudaMallocManaged(&managed, 4));
  OK(cudaMallocHost(&pinned, 4));
  OK(cudaMallocAsync(&pooled, 4, stream));
  OK(cudaEventRecord(earlier, apart));
  OK(cudaDeviceSynchronize());
  const cudaGraph_t empty = new_graph();
  CAPTURED(kGlobal, launch(stream, add, device, 1));
  OK(cudaGraphInstantiate(&instance, graph));
  CAPTURED(kGlobal, cudaMemcpyAsync(device, host, 4, cudaMemcpyDefault, stream));
  CAPTURED(kGlobal, cudaMemcpyAsync(host, device, 4, cudaMemcpyDefault, stream));
  CAPTURED(kGlobal, cudaMemcpyAsync(host, host + 1, 4, cudaMemcpyDefault, stream));
  CAPTURED(kGlobal, cudaMemcpyAsync(device, host, 0, cudaMemcpyDefault, stream));
  CAPTURED(kGlobal, cudaMemcpyAsync(device, host, 512, cudaMemcpyDefault, stream));
  CAPTURED(kGlobal, cudaMemcpyToSymbolAsync(variable, host, 4, 0, cudaMemcpyDefault, stream));
  CAPTURED(kGlobal, cudaMemsetAsync(device, 0, 4, stream));
  CAPTURED(kGlobal, cudaMemsetAsync(device, 0, 0, stream));
  CAPTURED(kGlobal, cudaLaunchHostFunc(stream, count_up, host));
  CAPTURED(kGlobal, cudaStreamAddCallback(
                        stream, [](cudaStream_t, cudaError_t, void*) {}, nullptr, 0));
  CAPTURED(kGlobal, cudaGraphLaunch(instance, stream));
  CAPTURED(kGlobal, cudaGraphUpload(instance, stream));
  CAPTURED(kGlobal, cudaMallocAsync(&pointer, 4, stream));
  CAPTURED(kGlobal, cudaFreeAsync(pooled, stream));
  CAPTURED(kGlobal, cudaMemPrefetchAsync(managed, 4, {cudaMemLocationTypeDevice}, 0, stream));
  CAPTURED(kGlobal, cudaStreamAttachMemAsync(stream, managed));
  CAPTURED(kGlobal, cudaEventRecordWithFlags(new_event(), stream, cudaEventRecordExternal));
  CAPTURED(kGlobal, cudaStreamWaitEvent(stream, unused));
  CAPTURED(kGlobal, cudaStreamWaitEvent(stream, earlier));
  CAPTURED(kGlobal, cudaStreamWaitEvent(stream, earlier, cudaEventWaitExternal));
  CAPTURED(kGlobal, cudaStreamSynchronize(stream));
  CAPTURED(kGlobal, cudaStreamQuery(stream));
  CAPTURED(kGlobal, cudaStreamBeginCapture(stream, kGlobal));
  for (const auto mode : {kGlobal, cudaStreamCaptureModeRelaxed}) {
    SEE(mode);
    CAPTURED(mode, cudaDeviceSynchronize());
    CAPTURED(mode, cudaStreamSynchronize(nullptr));
    CAPTURED(mode, cudaStreamSynchronize(apart));
    CAPTURED(mode, cudaStreamQuery(apart));
    CAPTURED(mode, cudaEventSynchronize(earlier));
    CAPTURED(mode, cudaEventQuery(earlier));
    CAPTURED(mode, cudaEventQuery(unused));
    CAPTURED(mode, cudaEventElapsedTime(&ms, earlier, earlier));
    CAPTURED(mode, cudaGraphInstantiate(&instance, empty));

    CAPTURED(mode, cudaFreeAsync(pooled, apart));
    CAPTURED(mode, cudaMemPrefetchAsync(managed, 4, {cudaMemLocationTypeDevice}, 0, apart));
    CAPTURED(mode, launch(nullptr, add, device, 1));
    CAPTURED(mode, launch(blocking, add, device, 1));
    CAPTURED(mode, cudaMemcpy(device, host, 4, cudaMemcpyDefault));
    CAPTURED(mode, cudaMemcpyAsync(host, device, 4, cudaMemcpyDefault, apart));
    CAPTURED(mode, cudaMemset(device, 0, 4));
    CAPTURED(mode, cudaMalloc(&pointer, 4));
    CAPTURED(mode, cudaMallocHost(&pointer, 4));
    CAPTURED(mode, cudaMallocManaged(&pointer, 4));
    CAPTURED(mode, cudaMallocArray(&array, &format, 4));
    CAPTURED(mode, cudaMallocAsync(&pointer, 4, apart));
    CAPTURED(mode, cudaHostRegister(host, 4, 0));
    CAPTURED(mode, cudaFree(nullptr));
    CAPTURED(mode, cudaFree(managed));
    CAPTURED(mode, cudaFreeHost(pinned));
    CAPTURED(mode, cudaMemGetInfo(&bytes, &bytes));
    CAPTURED(mode, cudaStreamCreate(&made));
    CAPTURED(mode, cudaStreamDestroy(made));
    CAPTURED(mode, cudaFuncGetAttributes(&attributes, add));
    CAPTURED(mode, cudaDeviceSetLimit(cudaLimitStackSize, 2048));
  }
  stream = apart;
  CAPTURED(kGlobal, launch(nullptr, add, device, 1));
  CAPTURED(kGlobal, cudaMemcpy(device, host, 4, cudaMemcpyDefault));
  CAPTURED(kGlobal, cudaMemcpy(host, device, 4, cudaMemcpyDefault));
  CAPTURED(kGlobal, cudaDeviceSynchronize());
}

PART(status) {
  stream = new_stream();
  int* sum = zeros();
  cudaStreamCaptureStatus status{};
  cudaGraph_t current = nullptr;
  cudaGraph_t clone = nullptr;
  cudaGraphExec_t instance = nullptr;
  const cudaGraphNode_t* tails = nullptr;
  unsigned long long id = 0;
  size_t count = 0;
  TRY(cudaStreamBeginCapture(nullptr, kGlobal));
  TRY(cudaStreamBeginCapture(stream, cudaStreamCaptureMode(9)));
  TRY(cudaStreamEndCapture(stream, &graph));
  TRY(cudaStreamEndCapture(nullptr, &graph));
  TRY(cudaStreamUpdateCaptureDependencies(stream, nullptr, nullptr, 0));
  TRY(cudaStreamBeginCapture(stream, kGlobal));
  TRY(cudaStreamIsCapturing(nullptr, &status));
  TRY(cudaStreamIsCapturing(stream, nullptr));
  TRY(cudaStreamIsCapturing(stream, &status));
  SEE(status);
  OK(launch(stream, add, sum, 1));
  TRY(cudaStreamGetCaptureInfo(stream, &status, &id, &current, &tails, nullptr, &count));
  SEE(count);
  cudaGraphNode_t first = tails[0];
  TRY(cudaStreamUpdateCaptureDependencies(stream, nullptr, nullptr, 0, cudaStreamSetCaptureDependencies));
  OK(launch(stream, add, sum + 1, 2));
  TRY(cudaStreamUpdateCaptureDependencies(stream, &first, nullptr, 1, 9));
  TRY(cudaStreamUpdateCaptureDependencies(stream, &first, nullptr, 1));
  OK(cudaStreamGetCaptureInfo(stream, &status, &id, &current, &tails, nullptr, &count));
  SEE(count);
  TRY(cudaGraphClone(&clone, current));
  TRY(cudaGraphDestroy(current));
  TRY(cudaStreamEndCapture(stream, &graph));
  SEE(graph == current);
  SEE(fetch(sum));

  TRY(cudaStreamBeginCaptureToGraph(stream, nullptr, nullptr, nullptr, 0, kGlobal));
  TRY(cudaStreamBeginCaptureToGraph(stream, graph, &first, nullptr, 1, kGlobal));
  OK(launch(stream, add, sum, 10));
  TRY(cudaStreamEndCapture(stream, nullptr));
  OK(cudaGraphInstantiate(&instance, graph));
  OK(cudaGraphLaunch(instance, stream));
  SEE(fetch(sum));

  OK(cudaStreamBeginCapture(cudaStreamPerThread, kGlobal));
  TRY(cudaStreamQuery(cudaStreamPerThread));
  OK(cudaStreamIsCapturing(cudaStreamPerThread, &status));
  SEE(status);
  TRY(launch(cudaStreamPerThread, add, sum, 1));
  TRY(cudaEventRecord(new_event(), cudaStreamPerThread));
  TRY(cudaStreamEndCapture(cudaStreamPerThread, &graph));
  SEE(graph == nullptr);
  TRY(launch(cudaStreamPerThread, add, sum, 1));
}

PART(forks) {
  stream = new_stream();
  const cudaStream_t other = new_stream();
  const cudaEvent_t event = new_event();
  int* sum = zeros();
  float ms = 0;
  size_t edges = 0;
  const auto fork_off = [&] {
    OK(cudaStreamBeginCapture(stream, kGlobal));
    OK(launch(stream, add, sum, 1));
    OK(cudaEventRecord(event, stream));
    OK(cudaStreamWaitEvent(other, event));
  };
  fork_off();
  OK(launch(other, add, sum, 1));
  OK(cudaEventRecord(event, other));
  OK(cudaStreamWaitEvent(stream, event));
  OK(launch(stream, add, sum, 1));
  TRY(cudaStreamEndCapture(stream, &graph));
  OK(cudaGraphGetEdges(graph, nullptr, nullptr, nullptr, &edges));
  SEE(edges);
  TRY(cudaEventQuery(event));
  TRY(cudaEventSynchronize(event));
  TRY(cudaEventElapsedTime(&ms, event, event));
  TRY(cudaStreamWaitEvent(other, event));
  fork_off();
  TRY(cudaStreamEndCapture(stream, &graph));
  fork_off();
  OK(launch(other, add, sum, 1));
  TRY(cudaStreamEndCapture(stream, &graph));
  fork_off();
  TRY(cudaStreamEndCapture(other, &graph));
  TRY(cudaStreamEndCapture(stream, &graph));
  fork_off();
  TRY(cudaEventQuery(event));
  TRY(cudaStreamEndCapture(stream, &graph));
  fork_off();
  TRY(cudaEventElapsedTime(&ms, event, event));
  TRY(cudaStreamEndCapture(stream, &graph));
  fork_off();
  TRY(cudaStreamWaitEvent(nullptr, event));
  TRY(cudaStreamEndCapture(stream, &graph));
  fork_off();
  const cudaStream_t third = new_stream();
  OK(cudaStreamBeginCapture(third, kGlobal));
  TRY(cudaStreamWaitEvent(third, event));
  TRY(cudaStreamEndCapture(third, &graph));
  TRY(cudaStreamEndCapture(stream, &graph));
  fork_off();
  TRY(cudaStreamDestroy(stream));
  TRY(cudaDeviceSynchronize());
}

PART(threads) {
  stream = new_stream();
  const auto allocate_elsewhere = [](cudaStreamCaptureMode mode) {
    cudaError_t result{};
    void* pointer = nullptr;
    std::thread([&] {
      OK(cudaThreadExchangeStreamCaptureMode(&mode));
      result = cudaMalloc(&pointer, 4);
    }).join();
    return result;
  };
  for (const auto mode : {kGlobal, cudaStreamCaptureModeThreadLocal, cudaStreamCaptureModeRelaxed}) {
    SEE(mode);
    CAPTURED(mode, allocate_elsewhere(kGlobal));
    CAPTURED(mode, allocate_elsewhere(cudaStreamCaptureModeThreadLocal));
    OK(cudaStreamBeginCapture(stream, mode));
    std::thread([] { TRY(cudaStreamEndCapture(stream, &graph)); }).join();
    TRY(cudaStreamEndCapture(stream, &graph));
  }
  auto mode = cudaStreamCaptureMode(9);
  TRY(cudaThreadExchangeStreamCaptureMode(&mode));
}

PART(through_the_driver) {
  stream = new_stream();
  CUstreamCaptureStatus status{};
  CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
  CUdeviceptr memory = 0;
  size_t count = 0;
  TRY(cuThreadExchangeStreamCaptureMode(&mode));
  SEE(mode);
  TRY(cuStreamBeginCapture(stream, mode));
  TRY(cuMemAlloc(&memory, 4));
  OK(cuMemsetD32Async(memory, 1, 1, stream));
  TRY(cuStreamIsCapturing(stream, &status));
  SEE(status);
  TRY(cuStreamEndCapture(stream, &graph));
  TRY(cuStreamBeginCaptureToGraph(stream, graph, nullptr, nullptr, 0, mode));
  TRY(cuStreamUpdateCaptureDependencies(stream, nullptr, nullptr, 0, 0));
  TRY(cuStreamGetCaptureInfo(stream, &status, nullptr, nullptr, nullptr, nullptr, &count));
  SEE(count);
  TRY(cuStreamEndCapture(stream, &graph));
  SEE(nodes_in(graph));
}
