#include <cuda.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <map>
#include <mutex>
#include <utility>

#include "fake.h"

namespace {

constexpr size_t kMemoryBytes = size_t{80} << 30;

std::map<CUdeviceptr, size_t> allocations;
CUdeviceptr next_address = CUdeviceptr{1} << 40;
std::vector<std::string> launches;
thread_local CUcontext current_context = nullptr;
bool has_started = false;
int opaque;

template <class Handle>
CUresult give(Handle* handle) {
  *handle = reinterpret_cast<Handle>(&opaque);
  return CUDA_SUCCESS;
}

template <class T, class Value>
CUresult give(T* out, Value value) {
  *out = value;
  return CUDA_SUCCESS;
}

CUresult require_allocated(CUdeviceptr start, size_t size_bytes) {
  if (current_context == nullptr) return CUDA_ERROR_INVALID_CONTEXT;
  for (const auto& [first, length] : allocations) {
    if (start >= first && start + size_bytes <= first + length) return CUDA_SUCCESS;
  }
  return CUDA_ERROR_INVALID_VALUE;
}

CUresult call(const char* function, const std::string& details = "") {
  return static_cast<CUresult>(fake::enter(function, details));
}

}  // namespace

int fake::enter(const std::string& function, const std::string& details) {
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  if (const char* log = std::getenv("FAKE_GPU_LOG")) {
    std::ofstream(log, std::ios::app) << function << ' ' << details << '\n';
  }
  const char* failure = std::getenv("FAKE_GPU_FAIL");
  if (failure == nullptr || !std::string(failure).starts_with(function + "=")) return 0;
  const int code = std::stoi(failure + function.size() + 1);
  return code < 0 ? std::raise(-code) : code;
}

std::vector<std::string> fake::take_launches() { return std::exchange(launches, {}); }

bool fake::has_current_context() { return current_context != nullptr; }

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
CUresult cuInit(unsigned) {
  FAKE_ENTER(CUresult, std::to_string(getpid()));
  return give(&has_started, true);
}
CUresult cuGetExportTable(const void**, const CUuuid*) { return CUDA_ERROR_NOT_SUPPORTED; }  // NVRTC asks.
CUresult cuDriverGetVersion(int* version) {
  const int staged = fake::enter(__func__);
  return give(version, staged != 0 ? staged : CUDA_VERSION);
}
CUresult cuGetErrorName(CUresult, const char** name) { return give(name, "CUDA_ERROR_FAKE"); }
CUresult cuGetErrorString(CUresult, const char** text) { return give(text, "a staged failure"); }
CUresult cuDeviceGetCount(int* count) { return has_started ? give(count, 1) : CUDA_ERROR_NOT_INITIALIZED; }
CUresult cuDeviceGet(CUdevice* device, int index) { return give(device, index); }
CUresult cuDeviceTotalMem(size_t* bytes, CUdevice) { return give(bytes, kMemoryBytes); }

CUresult cuDeviceGetPCIBusId(char* id, int length, CUdevice) {
  std::snprintf(id, length, "0000:00:00.0");
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char* name, int length, CUdevice) {
  std::strncpy(name, "Fake H100", length);
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute which, CUdevice) {
  static const std::map<CUdevice_attribute, int> kValues = {
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 9},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 0},
      {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 132},
      {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, 2048},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR, 32},
      {CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR, 65536},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, 233'472},
      {CU_DEVICE_ATTRIBUTE_CLOCK_RATE, 1'980'000},
      {CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO, 2},
      {CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, 50 << 20},
      {CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE, 2'619'000},
      {CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH, 5120}};
  const char* bus_bits = std::getenv("FAKE_GPU_BUS_BITS");
  const bool staged = bus_bits != nullptr && which == CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH;
  return give(value, staged ? std::stoi(bus_bits) : kValues.at(which));
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice) {
  FAKE_ENTER(CUresult);
  return give(context);
}

CUresult cuCtxSetCurrent(CUcontext context) { return give(&current_context, context); }

CUresult cuMemGetInfo(size_t* free_bytes, size_t* total_bytes) {
  *free_bytes = kMemoryBytes;
  return give(total_bytes, kMemoryBytes);
}

CUresult cuMemAlloc(CUdeviceptr* start, size_t size_bytes) {
  FAKE_ENTER(CUresult, std::to_string(size_bytes));
  size_t used_bytes = 0;
  for (const auto& allocation : allocations) used_bytes += allocation.second;
  if (size_bytes > kMemoryBytes - used_bytes) return CUDA_ERROR_OUT_OF_MEMORY;
  next_address += kMemoryBytes;
  allocations[next_address] = size_bytes;
  return give(start, next_address);
}

CUresult cuMemFree(CUdeviceptr start) {
  allocations.erase(start);
  return call(__func__);
}

CUresult cuMemsetD8(CUdeviceptr start, unsigned char, size_t size_bytes) {
  FAKE_ENTER(CUresult, std::to_string(size_bytes));
  return require_allocated(start, size_bytes);
}

CUresult cuMemcpyHtoD(CUdeviceptr start, const void*, size_t size_bytes) {
  FAKE_ENTER(CUresult, std::to_string(size_bytes));
  return require_allocated(start, size_bytes);
}

CUresult cuMemcpyDtoH(void*, CUdeviceptr start, size_t size_bytes) {
  FAKE_ENTER(CUresult, std::to_string(size_bytes));
  return require_allocated(start, size_bytes);
}

CUresult cuMemcpyDtoD(CUdeviceptr start, CUdeviceptr, size_t size_bytes) {
  FAKE_ENTER(CUresult, std::to_string(size_bytes));
  return require_allocated(start, size_bytes);
}

// Every variable has 12 B, a size that no buffer in the tests has.
CUresult cuModuleGetGlobal(CUdeviceptr* start, size_t* size_bytes, CUmodule, const char* symbol) {
  FAKE_ENTER(CUresult, symbol);
  *size_bytes = 12;
  return cuMemAlloc(start, *size_bytes);
}

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  FAKE_ENTER(CUresult);
  const std::string_view start = static_cast<const char*>(image);
  const bool is_ptx = start.find(".version") != std::string_view::npos;
  return start.starts_with("\177ELF") || is_ptx ? give(module) : CUDA_ERROR_INVALID_IMAGE;
}

CUresult cuModuleUnload(CUmodule) { return call(__func__); }

CUresult cuModuleGetFunction(CUfunction* kernel, CUmodule, const char* symbol) {
  static std::map<std::string, std::string> names;
  return give(kernel, reinterpret_cast<CUfunction>(names.emplace(symbol, symbol).first->second.data()));
}

CUresult cuFuncSetAttribute(CUfunction, CUfunction_attribute, int value) {
  return call(__func__, std::to_string(value));
}

CUresult cuLaunchKernel(CUfunction kernel, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                        unsigned, CUstream, void**, void**) {
  FAKE_ENTER(CUresult);
  launches.emplace_back(reinterpret_cast<const char*>(kernel));
  return current_context != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_CONTEXT;
}

CUresult cuStreamQuery(CUstream) { return call(__func__); }

CUresult cuTexObjectCreate(CUtexObject* texture, const CUDA_RESOURCE_DESC* resource, const CUDA_TEXTURE_DESC*,
                           const CUDA_RESOURCE_VIEW_DESC*) {
  FAKE_ENTER(CUresult);
  *texture = 1;
  return require_allocated(resource->res.linear.devPtr, resource->res.linear.sizeInBytes);
}

CUresult cuTexObjectDestroy(CUtexObject) { return call(__func__); }
CUresult cuEventCreate(CUevent* event, unsigned) { return give(event); }
CUresult cuEventDestroy(CUevent) { return CUDA_SUCCESS; }
CUresult cuEventRecord(CUevent, CUstream) { return call(__func__); }

// Runs take 1, 2 and 0.5 ms in turn.
CUresult cuEventElapsedTime(float* elapsed_ms, CUevent, CUevent) {
  static size_t runs = 0;
  return give(elapsed_ms, std::vector{1.0F, 2.0F, 0.5F}[runs++ % 3]);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
