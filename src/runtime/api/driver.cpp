// The few functions of the driver that programs call beside the runtime, and the refusal of all others.
//
// A closed library and the static runtime reach the GPU through the driver too, which is how they are
// noticed.
#include <cuda.h>
#include <dlfcn.h>

#include <cstring>

#include "runtime/callers.h"
#include "runtime/runtime.h"
#include "simulate/tensor_map.h"

namespace coalcheck::runtime {

void refuse_call(const char* function) {
  const std::lock_guard lock(registry().mutex);
  try {
    refuse_closed_caller();
    throw CannotMeasure("it calls {}, which the stand-in for CUDA doesn't cover", function);
  } catch (const Error& error) {
    Runtime::get().refuse(error.what());
  }
}

}  // namespace coalcheck::runtime

using namespace coalcheck::runtime;

struct CUctx_st {};

namespace {

CUctx_st context;

// The driver's codes have the numbers of the runtime's.
CUresult as_result(cudaError_t error) { return static_cast<CUresult>(error); }

CUresult greet() {
  return as_result(call([](Runtime&) { refuse_closed_caller(); }));
}

// The latest version of the function, which is the one that the stand-in has if it has any.
template <class Status>
cudaError_t find_function(const char* name, void** function, Status* status) {
  return call([&](Runtime&) {
    refuse_closed_caller();
    void* self = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    *function = dlsym(self, fmt::format("{}_v2", name).c_str());
    // The _v2 forms of cuCtxGetDevice and cuStreamGetCtx are different functions, not later versions.
    if (*function == nullptr || std::strstr(name, "GetDevice") != nullptr ||
        std::strstr(name, "GetCtx") != nullptr) {
      *function = dlsym(self, name);
    }
    if (status != nullptr) *status = static_cast<Status>(*function == nullptr ? 1 : 0);
  });
}

}  // namespace

cudaError_t cudaGetDriverEntryPointByVersion(const char* symbol, void** funcPtr, unsigned /*cudaVersion*/,
                                             unsigned long long /*flags*/,
                                             cudaDriverEntryPointQueryResult* driverStatus) {
  return find_function(symbol, funcPtr, driverStatus);
}

cudaError_t cudaGetDriverEntryPoint(const char* symbol, void** funcPtr, unsigned long long /*flags*/,
                                    cudaDriverEntryPointQueryResult* driverStatus) {
  return find_function(symbol, funcPtr, driverStatus);
}

CUresult cuGetProcAddress(const char* symbol, void** pfn, int /*cudaVersion*/, cuuint64_t /*flags*/,
                          CUdriverProcAddressQueryResult* symbolStatus) {
  return as_result(find_function(symbol, pfn, symbolStatus));
}

CUresult cuInit(unsigned /*Flags*/) { return greet(); }

CUresult cuDriverGetVersion(int* driverVersion) {
  *driverVersion = CUDA_VERSION;
  return greet();
}

CUresult cuGetErrorName(CUresult error, const char** pStr) {
  *pStr = cudaGetErrorName(static_cast<cudaError_t>(error));
  return CUDA_SUCCESS;
}

CUresult cuGetErrorString(CUresult error, const char** pStr) {
  *pStr = cudaGetErrorString(static_cast<cudaError_t>(error));
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int* count) { return as_result(cudaGetDeviceCount(count)); }

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  *device = 0;
  return as_result(cudaSetDevice(ordinal));
}

CUresult cuDeviceGetAttribute(int* pi, CUdevice_attribute attrib, CUdevice dev) {
  return as_result(cudaDeviceGetAttribute(pi, static_cast<cudaDeviceAttr>(attrib), dev));
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* pctx, CUdevice /*dev*/) {
  return as_result(give(pctx, &context));
}
CUresult cuDevicePrimaryCtxRelease(CUdevice /*dev*/) { return as_result(succeed()); }
CUresult cuCtxGetCurrent(CUcontext* pctx) { return as_result(give(pctx, &context)); }
CUresult cuCtxSetCurrent(CUcontext /*ctx*/) { return as_result(succeed()); }
CUresult cuCtxPushCurrent(CUcontext /*ctx*/) { return as_result(succeed()); }
CUresult cuCtxPopCurrent(CUcontext* pctx) {
  return as_result(pctx != nullptr ? give(pctx, &context) : succeed());
}
CUresult cuCtxGetDevice(CUdevice* device) { return as_result(give(device, 0)); }
CUresult cuStreamGetCtx(CUstream /*hStream*/, CUcontext* pctx) { return as_result(give(pctx, &context)); }

CUresult cuTensorMapEncodeTiled(CUtensorMap* tensorMap, CUtensorMapDataType tensorDataType,
                                cuuint32_t tensorRank, void* globalAddress, const cuuint64_t* globalDim,
                                const cuuint64_t* globalStrides, const cuuint32_t* boxDim,
                                const cuuint32_t* elementStrides, CUtensorMapInterleave interleave,
                                CUtensorMapSwizzle swizzle, CUtensorMapL2promotion l2Promotion,
                                CUtensorMapFloatOOBfill oobFill) {
  using coalcheck::simulate::TensorMap;
  if (tensorRank == 0 || tensorRank > coalcheck::simulate::kMaxTensorRank) return CUDA_ERROR_INVALID_VALUE;
  TensorMap map{.element = static_cast<TensorMap::Element>(tensorDataType),
                .rank = tensorRank,
                .address = reinterpret_cast<uint64_t>(globalAddress),
                .interleave = static_cast<TensorMap::Interleave>(interleave),
                .swizzle = static_cast<TensorMap::Swizzle>(swizzle),
                .l2_promotion = static_cast<uint32_t>(l2Promotion),
                .fill = static_cast<TensorMap::Fill>(oobFill)};
  std::copy_n(globalDim, tensorRank, map.sizes.begin());
  std::copy_n(globalStrides, tensorRank - 1, map.strides_bytes.begin());
  std::copy_n(boxDim, tensorRank, map.box.begin());
  std::copy_n(elementStrides, tensorRank, map.element_strides.begin());
  if (find_flaw(map)) return CUDA_ERROR_INVALID_VALUE;
  std::memcpy(tensorMap, encode(map).data(), sizeof *tensorMap);
  return CUDA_SUCCESS;
}
