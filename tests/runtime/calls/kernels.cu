// What can be asked about a kernel, launches, and faults.
#include <cassert>

#include "calls.cuh"

__global__ void __launch_bounds__(128) tiled(int* out, char, double) {
  __shared__ int tile[1024];
  tile[threadIdx.x] = 1;
  __syncthreads();
  *out = tile[0];
}

__global__ void __cluster_dims__(2) paired(int* out, int) {
  asm("mov.u32 %0, %%cluster_nctarank;" : "=r"(*out));
}
__global__ void any_cluster(int* out, int) { asm("mov.u32 %0, %%cluster_nctarank;" : "=r"(*out)); }
void on_the_host(int*, int) {}

template <class Kernel>
const void* pointer(Kernel* kernel) {
  return reinterpret_cast<void*>(kernel);
}

PART(attributes) {
  cudaFuncAttributes found{};
  cudaFunction_t function = nullptr;
  cudaKernel_t kernel = nullptr;
  const char* name = nullptr;
  size_t offset = 0;
  size_t bytes = 0;
  TRY(cudaFuncGetAttributes(&found, tiled));
  SEE(found.sharedSizeBytes);
  SEE(found.maxThreadsPerBlock);
  SEE(found.maxDynamicSharedSizeBytes);
  SEE(found.ptxVersion);
  SEE(found.binaryVersion);
  SEE(found.preferredShmemCarveout);
  SEE(found.clusterDimMustBeSet);
  OK(cudaFuncGetAttributes(&found, paired));
  SEE(found.clusterDimMustBeSet);
  SEE(found.requiredClusterWidth);
  SEE(found.requiredClusterHeight);
  TRY(cudaFuncGetAttributes(&found, on_the_host));
  TRY(cudaFuncGetAttributes(&found, static_cast<const void*>(nullptr)));
  TRY(cudaFuncGetAttributes(nullptr, tiled));
  TRY(cudaFuncSetAttribute(tiled, cudaFuncAttributeMaxDynamicSharedMemorySize, 227 << 10));
  TRY(cudaFuncSetAttribute(tiled, cudaFuncAttributeMaxDynamicSharedMemorySize, -1));
  TRY(cudaFuncSetAttribute(tiled, cudaFuncAttributeMaxDynamicSharedMemorySize, 223 << 10));
  TRY(cudaFuncSetAttribute(tiled, cudaFuncAttributePreferredSharedMemoryCarveout, 101));
  TRY(cudaFuncSetAttribute(tiled, cudaFuncAttributePreferredSharedMemoryCarveout, 50));
  TRY(cudaFuncSetAttribute(tiled, cudaFuncAttribute(4), 32));
  TRY(cudaFuncSetAttribute(paired, cudaFuncAttributeRequiredClusterWidth, 4));
  TRY(cudaFuncSetAttribute(paired, cudaFuncAttributeRequiredClusterWidth, 2));
  OK(cudaFuncGetAttributes(&found, tiled));
  SEE(found.maxDynamicSharedSizeBytes);
  SEE(found.preferredShmemCarveout);
  TRY(cudaFuncSetCacheConfig(tiled, cudaFuncCachePreferShared));
  TRY(cudaFuncSetCacheConfig(tiled, cudaFuncCache(9)));
  TRY(cudaFuncSetSharedMemConfig(tiled, cudaSharedMemBankSizeEightByte));
  TRY(cudaFuncGetName(&name, tiled));
  SEE(name);
  TRY(cudaFuncGetParamInfo(pointer(tiled), 2, &offset, &bytes));
  SEE(offset);
  SEE(bytes);
  TRY(cudaFuncGetParamInfo(pointer(tiled), 3, &offset, &bytes));
  TRY(cudaGetFuncBySymbol(&function, pointer(on_the_host)));
  TRY(cudaGetFuncBySymbol(&function, pointer(tiled)));
  TRY(cudaGetKernel(&kernel, on_the_host));
  TRY(cudaGetKernel(&kernel, tiled));
  TRY(cudaFuncGetAttributes(&found, static_cast<const void*>(kernel)));
  OK(cudaDeviceReset());
  OK(cudaFuncGetAttributes(&found, tiled));
  SEE(found.maxDynamicSharedSizeBytes);
}

PART(occupancy) {
  int count = 0;
  int threads = 0;
  size_t bytes = 0;
  CUfunction function = nullptr;
  for (const int size : {0, 1, 96, 128, 256, 2048}) {
    count = -1;
    TRY(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&count, pointer(tiled), size, 0));
    SEE(count);
  }
  for (const size_t shared : {20 << 10, 44 << 10, 45 << 10}) {
    OK(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(&count, pointer(tiled), 64, shared, 0));
    SEE(count);
  }
  TRY(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(&count, pointer(tiled), 64, 0, 9));
  for (const int blocks : {0, 1, 8, 32, 33}) {
    bytes = 0;
    TRY(cudaOccupancyAvailableDynamicSMemPerBlock(&bytes, pointer(tiled), blocks, 64));
    SEE(bytes);
  }
  cudaLaunchAttribute cluster{.id = cudaLaunchAttributeClusterDimension, .val = {.clusterDim = {2, 1, 1}}};
  cudaLaunchConfig_t config{2, 1024};
  TRY(cudaOccupancyMaxPotentialClusterSize(&count, any_cluster, &config));
  SEE(count);
  TRY(cudaOccupancyMaxActiveClusters(&count, any_cluster, &config));
  config.attrs = &cluster;
  config.numAttrs = 1;
  TRY(cudaOccupancyMaxActiveClusters(&count, any_cluster, &config));
  SEE(count > 100);

  OK(cudaGetFuncBySymbol(&function, pointer(add)));
  TRY(cuOccupancyMaxActiveBlocksPerMultiprocessor(&count, function, 256, 0));
  SEE(count);
  TRY(cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(&count, nullptr, 256, 0, 0));
  TRY(cuOccupancyMaxPotentialBlockSize(&count, &threads, function, nullptr, 0, 0));
  SEE(threads);
  const auto per_thread = [](int size) { return size_t{100} * size; };
  TRY(cuOccupancyMaxPotentialBlockSizeWithFlags(&count, &threads, function, per_thread, 0, 700, 0));
  SEE(threads);
  TRY(cuOccupancyAvailableDynamicSMemPerBlock(&bytes, function, 16, 64));
  SEE(bytes);
  CUlaunchConfig own{2, 1, 1, 64, 1, 1};
  TRY(cuOccupancyMaxPotentialClusterSize(&count, function, &own));
  TRY(cuOccupancyMaxPotentialClusterSize(&count, function, nullptr));
  own.attrs = reinterpret_cast<CUlaunchAttribute*>(&cluster);
  own.numAttrs = 1;
  TRY(cuOccupancyMaxActiveClusters(&count, function, &own));
}

PART(launches) {
  int* out = zeros(1024);
  int value = 1;
  double wide = 0;
  void* arguments[] = {&out, &value, &wide};
  TRY(cudaLaunchKernel(add, 1, 1, arguments));
  TRY(cudaLaunchKernel(add, 0, 1, arguments));
  TRY(cudaLaunchKernel(add, 1, 0, arguments));
  TRY(cudaLaunchKernel(add, 1, {1, 1, 65}, arguments));
  TRY(cudaLaunchKernel(add, 1, {64, 32}, arguments));
  TRY(cudaLaunchKernel(add, {1, 65536}, 1, arguments));
  TRY(cudaLaunchKernel(add, 1, 1, arguments, 49 << 10));
  TRY(cudaLaunchKernel(add, 1, 1, nullptr));
  TRY(cudaLaunchKernel(tiled, 1, 129, arguments));
  TRY(cudaLaunchKernel(tiled, 1, 128, arguments, 45 << 10));
  TRY(cudaLaunchKernel(on_the_host, 1, 1, arguments));
  TRY(cudaLaunchKernel(static_cast<const void*>(nullptr), 1, 1, arguments, 0, nullptr));
  TRY(cudaLaunchCooperativeKernel(add, 1, 1, arguments));
  TRY(cudaLaunchCooperativeKernel(add, 10000, 1, arguments));
  add<<<1, 1>>>(out, 10);
  SEE(fetch(out));

  const auto in_clusters = [&](void (*kernel)(int*, int), unsigned blocks, unsigned size) {
    cudaLaunchAttribute cluster{.id = cudaLaunchAttributeClusterDimension,
                                .val = {.clusterDim = {size, 1, 1}}};
    const cudaLaunchConfig_t config{blocks, 1, 0, nullptr, &cluster, 1};
    return cudaLaunchKernelExC(&config, pointer(kernel), arguments);
  };
  TRY(cudaLaunchKernel(paired, 3, 1, arguments));
  TRY(cudaLaunchKernel(paired, 4, 1, arguments));
  SEE(fetch(out));
  TRY(in_clusters(paired, 4, 4));
  TRY(in_clusters(paired, 4, 2));
  TRY(in_clusters(any_cluster, 4, 0));
  TRY(in_clusters(any_cluster, 4, 3));
  TRY(in_clusters(any_cluster, 6, 3));
  SEE(fetch(out));
  TRY(in_clusters(any_cluster, 16, 16));
  OK(cudaFuncSetAttribute(any_cluster, cudaFuncAttributeNonPortableClusterSizeAllowed, 1));
  TRY(in_clusters(any_cluster, 16, 16));
  SEE(fetch(out));
  OK(cudaFuncSetAttribute(any_cluster, cudaFuncAttributeRequiredClusterWidth, 4));
  TRY(cudaLaunchKernel(any_cluster, 4, 1, arguments));
  OK(cudaFuncSetAttribute(any_cluster, cudaFuncAttributeRequiredClusterHeight, 1));
  OK(cudaFuncSetAttribute(any_cluster, cudaFuncAttributeRequiredClusterDepth, 1));
  TRY(cudaLaunchKernel(any_cluster, 4, 1, arguments));
  SEE(fetch(out));
}

PART(the_drivers_launches) {
  struct {
    int* out = zeros();
    int value = 1;
  } packed;
  size_t bytes = 12;
  void* arguments[] = {&packed.out, &packed.value};
  void* extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &packed, CU_LAUNCH_PARAM_BUFFER_SIZE, &bytes,
                   CU_LAUNCH_PARAM_END};
  CUfunction function = nullptr;
  OK(cudaGetFuncBySymbol(&function, pointer(add)));
  TRY(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr));
  TRY(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, extra));
  TRY(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, extra));
  TRY(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, nullptr));
  TRY(cuLaunchKernel(function, 1, 1, 1, 2048, 1, 1, 0, nullptr, arguments, nullptr));
  TRY(cuLaunchKernel(nullptr, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr));
  bytes = sizeof packed;
  TRY(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, extra));
  TRY(cuLaunchCooperativeKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments));
  CUlaunchAttribute unknown{CUlaunchAttributeID(99)};
  CUlaunchConfig config{1, 1, 1, 1, 1, 1};
  TRY(cuLaunchKernelEx(&config, function, arguments, nullptr));
  config.attrs = &unknown;
  config.numAttrs = 1;
  TRY(cuLaunchKernelEx(&config, function, arguments, nullptr));
  SEE(fetch(packed.out));
}

// After a fault, the context is of no more use.
PART(a_fault) {
  int* out = zeros();
  int number = 0;
  size_t bytes = 0;
  void* memory = nullptr;
  cudaGraph_t graph = nullptr;
  cudaStream_t stream = new_stream();
  const cudaEvent_t event = new_event();
  TRY(launch(nullptr, add, reinterpret_cast<int*>(address(out) + 1), 1));
  TRY(cudaGetLastError());
  TRY(cudaDeviceSynchronize());
  TRY(cudaGetLastError());
  TRY(cudaGetLastError());
  TRY(cudaGetDevice(&number));
  TRY(cudaSetDevice(0));
  TRY(cudaDeviceGetAttribute(&number, cudaDevAttrWarpSize, 0));
  TRY(cudaMemGetInfo(&bytes, &bytes));
  TRY(cudaMalloc(&memory, 4));
  TRY(cudaMemset(out, 0, 4));
  TRY(cudaFree(out));
  TRY(launch(stream, add, out, 1));
  TRY(cudaStreamQuery(stream));
  TRY(cudaStreamDestroy(stream));
  TRY(cudaEventRecord(event));
  TRY(cudaEventDestroy(event));
  TRY(cudaGraphCreate(&graph, 0));
  TRY(cuCtxSynchronize());
  TRY(cudaDeviceReset());
}
