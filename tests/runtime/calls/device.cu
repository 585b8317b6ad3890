// The GPU, its settings, errors, and finding functions by name.
#include <cudaProfiler.h>
#include <cuda_profiler_api.h>

#include <set>

#include "calls.cuh"

PART(before_the_driver_has_started) {
  int number = 0;
  CUcontext context = nullptr;
  CUdeviceptr memory = 0;
  TRY(cuDriverGetVersion(&number));
  TRY(cuDriverGetVersion(nullptr));
  TRY(cuDeviceGetCount(&number));
  TRY(cuCtxGetCurrent(&context));
  TRY(cuMemAlloc(&memory, 4));
  TRY(cuInit(1));
  TRY(cuInit(0));
  TRY(cuInit(0));
}

PART(the_drivers_device) {
  int number = 0;
  int other = 0;
  size_t bytes = 0;
  char text[64] = {};
  CUuuid uuid{};
  OK(cuInit(0));
  TRY(cuDeviceGetCount(&number));
  SEE(number);
  TRY(cuDeviceGetCount(nullptr));
  TRY(cuDeviceGet(&number, 0));
  TRY(cuDeviceGet(&number, 1));
  TRY(cuDeviceGet(&number, -1));
  TRY(cuDeviceGet(nullptr, 0));
  TRY(cuDeviceGetName(text, 7, 0));
  SEE(text);
  TRY(cuDeviceGetName(text, 64, 1));
  TRY(cuDeviceGetUuid(&uuid, 0));
  TRY(cuDeviceGetUuid(nullptr, 0));
  TRY(cuDeviceTotalMem(&bytes, 0));
  SEE(bytes > size_t{64} << 30);
  TRY(cuDeviceTotalMem(&bytes, 1));
  TRY(cuDeviceComputeCapability(&number, &other, 0));
  SEE(10 * number + other);
  TRY(cuDeviceComputeCapability(&number, &other, 1));
  TRY(cuDeviceGetAttribute(&number, CU_DEVICE_ATTRIBUTE_WARP_SIZE, 1));
  TRY(cuDeviceGetAttribute(&number, CUdevice_attribute(0), 0));
  TRY(cuDeviceGetAttribute(&number, CUdevice_attribute(250), 0));
  TRY(cuDeviceGetPCIBusId(text, 64, 0));
  TRY(cuDeviceGetByPCIBusId(&number, text));
  TRY(cuDeviceGetPCIBusId(text, 4, 0));
  TRY(cuDeviceGetByPCIBusId(&number, "ffff:ff:1f.0"));
  TRY(cuDeviceGetByPCIBusId(&number, "none"));
  TRY(cuDeviceCanAccessPeer(&number, 0, 0));
  SEE(number);
  TRY(cuDeviceCanAccessPeer(&number, 0, 1));
  TRY(cuProfilerStart());
  start();
  TRY(cuProfilerStart());
  TRY(cuProfilerStop());
}

PART(attributes) {
  // Those that differ between cards of one architecture, and then the features that the stand-in lacks.
  const std::set<int> left_out = {13,  32,  33,  34,  36,  37,  38,  40,  50,  108, 134, 139, 140,  //
                                  96,  103, 107, 110, 112, 114, 116, 117, 118, 119, 121, 124, 125,
                                  128, 129, 132, 141, 142, 144, 145};
  for (int attribute = 1; attribute < CU_DEVICE_ATTRIBUTE_MAX; ++attribute) {
    int value = 0;
    if (left_out.count(attribute) != 0) continue;
    OK(cudaDeviceGetAttribute(&value, cudaDeviceAttr(attribute), 0));
    std::cout << attribute << ": " << value << std::endl;
  }
}

PART(the_runtimes_device) {
  int number = 0;
  unsigned flags = 0;
  char text[64] = {};
  cudaDeviceProp properties{};
  CUcontext context = nullptr;
  TRY(cudaRuntimeGetVersion(&number));
  SEE(number / 1000);
  TRY(cudaDriverGetVersion(&number));
  TRY(cudaDriverGetVersion(nullptr));
  TRY(cudaGetDeviceCount(&number));
  SEE(number);
  TRY(cudaGetDeviceCount(nullptr));
  TRY(cudaGetDevice(&number));
  SEE(number);
  TRY(cudaGetDevice(nullptr));
  TRY(cudaGetDeviceProperties(&properties, 0));
  SEE(properties.major);
  SEE(properties.sharedMemPerBlockOptin);
  SEE(properties.maxTexture3DAlt[2]);
  TRY(cudaGetDeviceProperties(&properties, 1));
  TRY(cudaGetDeviceProperties(nullptr, 0));
  TRY(cudaDeviceGetAttribute(&number, cudaDevAttrWarpSize, 1));
  TRY(cudaDeviceGetAttribute(&number, cudaDeviceAttr(250), 0));
  TRY(cudaChooseDevice(&number, &properties));
  TRY(cudaChooseDevice(&number, nullptr));
  TRY(cudaDeviceGetPCIBusId(text, 64, 0));
  TRY(cudaDeviceGetByPCIBusId(&number, text));
  TRY(cudaDeviceGetPCIBusId(text, 64, 1));
  TRY(cudaDeviceCanAccessPeer(&number, 0, 0));
  TRY(cudaDeviceCanAccessPeer(&number, 1, 0));
  TRY(cudaGetDeviceFlags(&flags));
  SEE(flags);
  OK(cuCtxGetCurrent(&context));
  SEE(context != nullptr);
  TRY(cudaSetDevice(1));
  TRY(cudaSetDevice(-1));
  TRY(cudaInitDevice(0, cudaDeviceScheduleYield, cudaInitDeviceFlagsAreValid));
  OK(cuCtxGetCurrent(&context));
  SEE(context != nullptr);
  OK(cudaGetDeviceFlags(&flags));
  SEE(flags);
  TRY(cudaInitDevice(1, 0, 0));
  TRY(cudaSetDevice(0));
  TRY(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync | cudaDeviceMapHost));
  OK(cudaGetDeviceFlags(&flags));
  SEE(flags);
  TRY(cudaSetDeviceFlags(cudaDeviceScheduleSpin | cudaDeviceScheduleYield));
  TRY(cudaSetDeviceFlags(1 << 20));
  TRY(cudaProfilerStart());
  TRY(cudaProfilerStop());
  TRY(cudaCtxResetPersistingL2Cache());
}

__global__ void use_heap(int* found, size_t bytes) { *found = malloc(bytes) != nullptr; }

PART(settings) {
  size_t value = 0;
  int least = 0;
  int greatest = 0;
  cudaFuncCache cache{};
  cudaSharedMemConfig banks{};
  for (const cudaLimit limit :
       {cudaLimitStackSize, cudaLimitPrintfFifoSize, cudaLimitMallocHeapSize, cudaLimitDevRuntimeSyncDepth,
        cudaLimitDevRuntimePendingLaunchCount, cudaLimitMaxL2FetchGranularity}) {
    value = 0;
    TRY(cudaDeviceGetLimit(&value, limit));
    SEE(value);
    TRY(cudaDeviceSetLimit(limit, 2 * value));
    OK(cudaDeviceGetLimit(&value, limit));
    SEE(value);
  }
  TRY(cudaDeviceGetLimit(&value, cudaLimit(99)));
  TRY(cudaDeviceSetLimit(cudaLimit(99), 1));
  TRY(cudaDeviceGetLimit(nullptr, cudaLimitStackSize));
  TRY(cudaDeviceSetLimit(cudaLimitStackSize, size_t{1} << 30));
  TRY(cudaDeviceSetLimit(cudaLimitMaxL2FetchGranularity, 256));
  TRY(cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, 0));
  TRY(cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, size_t{1} << 30));
  int* found = zeros();
  OK(launch(nullptr, use_heap, found, 12 << 20));
  SEE(fetch(found));
  OK(launch(nullptr, use_heap, found, 12 << 20));
  SEE(fetch(found));
  TRY(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 64 << 20));
  TRY(cudaDeviceSetCacheConfig(cudaFuncCachePreferL1));
  TRY(cudaDeviceGetCacheConfig(&cache));
  SEE(cache);
  TRY(cudaDeviceSetCacheConfig(cudaFuncCache(9)));
  TRY(cudaDeviceSetSharedMemConfig(cudaSharedMemBankSizeEightByte));
  TRY(cudaDeviceGetSharedMemConfig(&banks));
  SEE(banks);
  TRY(cudaDeviceSetSharedMemConfig(cudaSharedMemConfig(9)));
  TRY(cudaDeviceGetStreamPriorityRange(&least, &greatest));
  SEE(least);
  SEE(greatest);
  TRY(cudaDeviceGetStreamPriorityRange(nullptr, nullptr));
  TRY(cudaDeviceReset());
  OK(cudaDeviceGetLimit(&value, cudaLimitMallocHeapSize));
  SEE(value);
  OK(cudaDeviceGetCacheConfig(&cache));
  SEE(cache);
  TRY(cudaFree(found));
}

PART(errors) {
  const char* text = nullptr;
  TRY(cudaSetDevice(1));
  TRY(cudaSetDevice(0));
  TRY(cudaPeekAtLastError());
  std::thread([] { TRY(cudaPeekAtLastError()); }).join();
  TRY(cudaGetLastError());
  TRY(cudaGetLastError());
  TRY(cuDeviceGet(nullptr, 0));
  TRY(cudaGetLastError());
  TRY(cudaSetDevice(1));
  TRY(cudaDeviceReset());
  TRY(cudaGetLastError());
  SEE(cudaGetErrorString(cudaErrorInvalidPitchValue));
  SEE(cudaGetErrorString(cudaError_t(9999)));
  SEE(cudaGetErrorName(cudaError_t(9999)));
  TRY(cuGetErrorName(CUresult(998), &text));
  TRY(cuGetErrorString(CUresult(998), &text));
  TRY(cuGetErrorString(CUDA_ERROR_INVALID_PTX, &text));
  SEE(text);
}

PART(entry_points) {
  void* function = nullptr;
  CUdriverProcAddressQueryResult status{};
  cudaDriverEntryPointQueryResult found{};
  int number = 0;
  TRY(cuGetProcAddress("cuInit", &function, 12000, 0, &status));
  TRY(reinterpret_cast<decltype(cuInit)*>(function)(0));
  TRY(cuGetProcAddress("cuNoSuchThing", &function, 12000, 0, &status));
  SEE(status);
  SEE(function == nullptr);
  TRY(cuGetProcAddress("cuLibraryLoadData", &function, 11000, 0, &status));
  SEE(status);
  TRY(cuGetProcAddress("cuMemAlloc_v2", &function, 12000, 0, &status));
  SEE(status);
  TRY(cuGetProcAddress("cuMemAlloc", &function, 12000, 0, nullptr));
  SEE(function == reinterpret_cast<void*>(cuMemAlloc));
  TRY(cuGetProcAddress("cuInit", &function, 99000, 0, &status));
  TRY(cuGetProcAddress("cuInit", &function, 12000, 9, &status));
  TRY(cudaGetDriverEntryPointByVersion("cuDeviceGetCount", &function, 12000, cudaEnableDefault, &found));
  TRY(reinterpret_cast<decltype(cuDeviceGetCount)*>(function)(&number));
  TRY(cudaGetDriverEntryPointByVersion("cuNoSuchThing", &function, 12000, cudaEnableDefault, &found));
  SEE(found);

  TRY(cudaGetDriverEntryPoint("cuDeviceGetCount", &function, cudaEnableDefault, &found));
  SEE(found);
}
