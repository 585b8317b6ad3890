// Streams, events, host functions, and what waits for what.
#include "calls.cuh"

__global__ void await(volatile int* flag) {
  for (int turn = 0; turn < 20000000 && *flag == 0; ++turn) continue;
}

__global__ void greet(int number) { printf("kernel %d\n", number); }

PART(streams) {
  const CUcontext context = start();
  cudaStream_t stream = nullptr;
  CUcontext owner = nullptr;
  CUgreenCtx green = nullptr;
  cudaStreamAttrValue value{};
  unsigned flags = 0;
  unsigned long long ids[2] = {};
  int number = 0;
  TRY(cudaStreamCreate(nullptr));
  TRY(cudaStreamCreateWithFlags(&stream, 2));
  TRY(cudaStreamCreate(&stream));
  TRY(cudaStreamDestroy(stream));
  TRY(cudaStreamDestroy(nullptr));
  TRY(cudaStreamDestroy(cudaStreamPerThread));
  TRY(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, -100));
  TRY(cudaStreamGetPriority(stream, &number));
  SEE(number);
  TRY(cudaStreamGetFlags(stream, &flags));
  SEE(flags);
  TRY(cudaStreamGetFlags(cudaStreamPerThread, &flags));
  SEE(flags);
  TRY(cudaStreamGetFlags(stream, nullptr));
  TRY(cudaStreamGetId(stream, &ids[0]));
  TRY(cudaStreamGetId(nullptr, &ids[1]));
  SEE(ids[0] != ids[1]);
  TRY(cudaStreamGetDevice(stream, &number));
  TRY(cudaStreamGetAttribute(stream, cudaStreamAttributeSynchronizationPolicy, &value));
  value.syncPolicy = cudaSyncPolicyYield;
  TRY(cudaStreamSetAttribute(stream, cudaStreamAttributeSynchronizationPolicy, &value));
  OK(cudaStreamGetAttribute(stream, cudaStreamAttributeSynchronizationPolicy, &value));
  SEE(value.syncPolicy);
  TRY(cudaStreamSetAttribute(stream, cudaLaunchAttributeCooperative, &value));
  TRY(cudaStreamGetAttribute(stream, cudaLaunchAttributeCooperative, &value));
  TRY(cudaStreamQuery(stream));
  TRY(cudaStreamSynchronize(stream));

  CUstreamAttrValue setting{};
  TRY(cuStreamCreate(&stream, 2));
  TRY(cuStreamCreate(&stream, 0));
  TRY(cuStreamCreateWithPriority(&stream, 0, 5));
  TRY(cuStreamGetPriority(stream, &number));
  SEE(number);
  TRY(cuStreamGetFlags(stream, &flags));
  TRY(cuStreamGetId(stream, &ids[0]));
  TRY(cuStreamGetDevice(stream, &number));
  TRY(cuStreamGetCtx(stream, &owner));
  SEE(owner == context);
  TRY(cuStreamGetCtx_v2(nullptr, &owner, &green));
  SEE(owner == context && green == nullptr);
  setting.priority = -2;
  TRY(cuStreamSetAttribute(stream, CU_LAUNCH_ATTRIBUTE_PRIORITY, &setting));
  TRY(cuStreamGetAttribute(stream, CU_LAUNCH_ATTRIBUTE_PRIORITY, &setting));
  SEE(setting.priority);
  TRY(cuStreamQuery(stream));
  TRY(cuStreamDestroy(stream));
  TRY(cuStreamDestroy(nullptr));
}

PART(events) {
  const cudaStream_t stream = new_stream();
  const cudaEvent_t untimed = new_event(cudaEventDisableTiming);
  cudaEvent_t first = nullptr;
  CUevent second = nullptr;
  float ms = -1;
  TRY(cudaEventCreate(static_cast<cudaEvent_t*>(nullptr)));
  TRY(cudaEventCreateWithFlags(&first, 8));
  TRY(cudaEventCreateWithFlags(&first, cudaEventInterprocess));
  TRY(cudaEventCreate(&first));
  TRY(cuEventCreate(&second, CU_EVENT_BLOCKING_SYNC));
  TRY(cudaEventQuery(first));
  TRY(cudaEventSynchronize(first));
  TRY(cudaStreamWaitEvent(stream, first));
  TRY(cudaStreamWaitEvent(stream, first, cudaEventWaitExternal));
  TRY(cudaStreamWaitEvent(stream, first, 2));
  TRY(cudaStreamWaitEvent(stream, nullptr));
  TRY(cudaEventRecord(nullptr));
  TRY(cudaEventQuery(nullptr));
  TRY(cudaEventRecord(first, stream));
  TRY(cudaEventElapsedTime(&ms, first, second));
  OK(launch(stream, add, zeros(), 1));
  TRY(cuEventRecord(second, stream));
  TRY(cuEventSynchronize(second));
  TRY(cuEventQuery(second));
  TRY(cudaEventElapsedTime(&ms, first, second));
  SEE(ms > 0);
  TRY(cuEventElapsedTime(&ms, second, first));
  SEE(ms < 0);
  TRY(cudaEventElapsedTime(nullptr, first, second));
  TRY(cudaEventRecordWithFlags(untimed, stream, cudaEventRecordExternal));
  TRY(cudaEventRecordWithFlags(untimed, stream, 2));
  TRY(cuEventRecordWithFlags(untimed, stream, 0));
  TRY(cuStreamWaitEvent(nullptr, untimed, 0));
  TRY(cudaEventElapsedTime(&ms, first, untimed));
  TRY(cudaEventDestroy(first));
  TRY(cuEventDestroy(second));
  TRY(cudaEventDestroy(nullptr));
}

// While a kernel waits for the host, the work behind it is pending and other work goes on.
PART(pending_work) {
  int* flag = nullptr;
  int* sum = zeros();
  int calls = 0;
  float ms = 0;
  const cudaStream_t held = new_stream();
  const cudaStream_t follower = new_stream(cudaStreamNonBlocking);
  const cudaStream_t free = new_stream(cudaStreamNonBlocking);
  const cudaEvent_t event = new_event();
  OK(cudaMallocHost(&flag, 8));
  flag[0] = flag[1] = 0;
  OK(launch(nullptr, add, sum, 1));  // Loading a kernel may wait for all others.
  OK(cudaDeviceSynchronize());
  OK(launch(held, await, flag));
  OK(cudaEventRecord(event, held));
  OK(cudaLaunchHostFunc(held, count_up, &calls));
  OK(cudaStreamWaitEvent(follower, event));
  OK(launch(follower, add, sum, 10));
  OK(launch(free, add, flag + 1, 100));
  TRY(cudaStreamSynchronize(free));
  SEE(flag[1]);
  SEE(calls);
  TRY(cudaStreamQuery(held));
  TRY(cudaStreamQuery(follower));
  TRY(cudaStreamQuery(nullptr));
  TRY(cudaEventQuery(event));
  TRY(cudaEventElapsedTime(&ms, event, event));
  TRY(cudaGetLastError());
  TRY(cudaStreamDestroy(follower));
  TRY(cudaEventDestroy(event));
  *static_cast<volatile int*>(flag) = 1;
  SEE(fetch(sum));
  SEE(calls);
}

PART(host_functions) {
  static const cudaStream_t stream = new_stream();
  static const cudaEvent_t event = new_event();
  static int* const sum = zeros();
  int calls = 0;
  const auto use_cuda = [](void*) {
    int number = 0;
    void* memory = nullptr;
    TRY(cudaGetDevice(&number));
    TRY(cudaMalloc(&memory, 4));
    TRY(cudaMemsetAsync(sum, 0, 4, stream));
    TRY(cudaEventQuery(event));
    TRY(launch(stream, add, sum, 1));
  };
  OK(cudaLaunchHostFunc(stream, use_cuda, nullptr));
  OK(cudaStreamSynchronize(stream));
  TRY(cudaLaunchHostFunc(stream, nullptr, nullptr));
  TRY(cuLaunchHostFunc(stream, count_up, &calls));
  const auto report = [](cudaStream_t its, cudaError_t status, void* count) {
    *static_cast<int*>(count) += its == stream && status == cudaSuccess ? 10 : 0;
  };
  TRY(cudaStreamAddCallback(stream, report, &calls, 0));
  TRY(cudaStreamAddCallback(stream, report, &calls, 1));
  TRY(cudaStreamAddCallback(stream, nullptr, &calls, 0));
  TRY(cuStreamAddCallback(
      stream, [](CUstream, CUresult, void* count) { count_up(count); }, &calls, 0));
  OK(cudaStreamSynchronize(stream));
  SEE(calls);
}

PART(values) {
  const CUdeviceptr words = address(zeros());
  const CUstream waiting = new_stream(cudaStreamNonBlocking);
  const CUstream writing = new_stream(cudaStreamNonBlocking);
  int pageable = 0;
  TRY(cuStreamWaitValue32(waiting, words, 5, CU_STREAM_WAIT_VALUE_GEQ));
  TRY(cuStreamWaitValue64(waiting, words + 8, 2, CU_STREAM_WAIT_VALUE_AND));
  TRY(cuStreamWriteValue32(waiting, words + 16, 9, 0));
  TRY(cuStreamQuery(waiting));
  TRY(cuStreamWriteValue32(writing, words, 6, 0));
  TRY(cuStreamWriteValue64(writing, words + 8, 3, 0));
  SEE(fetch(words + 16));
  TRY(cuStreamWriteValue32(writing, words + 2, 1, 0));
  TRY(cuStreamWriteValue64(writing, words + 4, 1, 0));
  TRY(cuStreamWriteValue32(writing, address(&pageable), 1, 0));
  TRY(cuStreamWriteValue32(writing, words, 1, 8));
  TRY(cuStreamWaitValue32(writing, words, 1, 8));
}

// A kernel's output appears when the host waits for it, or some time after the kernel has ended.
PART(printing) {
  int* sum = zeros();
  int value = 0;
  const cudaEvent_t event = new_event();
  OK(launch(nullptr, greet, 1));
  TRY(cudaMemcpy(&value, sum, 4, cudaMemcpyDefault));
  OK(launch(nullptr, greet, 2));
  OK(cudaEventRecord(event));
  TRY(cudaEventSynchronize(event));
  OK(launch(nullptr, greet, 3));
  TRY(cudaStreamSynchronize(nullptr));
  OK(launch(nullptr, greet, 4));
  TRY(cudaFree(sum));
  OK(launch(nullptr, greet, 5));
  TRY(cudaDeviceReset());
  OK(launch(nullptr, greet, 6));
  sleep(2);
}
