// Launches, and what can be asked about a kernel. The runtime knows one by its stub on the host.
#include <array>
#include <climits>

#include "launch/shape.h"
#include "runtime/api/forward.h"
#include "runtime/api/registry.h"
#include "support/error.h"

using namespace coalcheck::runtime;

namespace {

// The arguments of one <<<…>>> may launch kernels of their own, so these nest.
constexpr size_t kMaxNesting = 16;
thread_local std::array<cudaLaunchConfig_t, kMaxNesting> pushed;
thread_local size_t nesting = 0;

CUlaunchConfig for_driver(const cudaLaunchConfig_t& config) {
  static_assert(sizeof(cudaLaunchAttribute) == sizeof(CUlaunchAttribute));
  const auto& [grid, block, shared_bytes, stream, attributes, count] = config;
  return {grid.x,
          grid.y,
          grid.z,
          block.x,
          block.y,
          block.z,
          static_cast<unsigned>(std::min<size_t>(shared_bytes, UINT_MAX)),
          stream,
          reinterpret_cast<CUlaunchAttribute*>(attributes),
          count};
}

}  // namespace

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* function, void** arguments) {
  return with_context([&] {
    const CUlaunchConfig converted = for_driver(at(config));
#if CUDART_VERSION < 13000
    // From CUDA 13 on, the runtime no longer has an error of its own for a shape that no GPU takes.
    try {
      coalcheck::launch::check_shape(leading<coalcheck::Dim3>(config->gridDim),
                                     leading<coalcheck::Dim3>(config->blockDim));
    } catch (const coalcheck::BadInput&) {
      throw Failure{cudaErrorInvalidConfiguration};
    }
#endif
    check(cuLaunchKernelEx(&converted, function_of(function), arguments, nullptr));
  });
}

cudaError_t cudaLaunchKernel(const void* function, dim3 grid, dim3 block, void** arguments,
                             size_t shared_bytes, cudaStream_t stream) {
  const cudaLaunchConfig_t config{grid, block, shared_bytes, stream};
  return cudaLaunchKernelExC(&config, function, arguments);
}

cudaError_t cudaLaunchCooperativeKernel(const void* function, dim3 grid, dim3 block, void** arguments,
                                        size_t shared_bytes, cudaStream_t stream) {
  cudaLaunchAttribute cooperative{.id = cudaLaunchAttributeCooperative, .val = {.cooperative = 1}};
  const cudaLaunchConfig_t config{grid, block, shared_bytes, stream, &cooperative, 1};
  return cudaLaunchKernelExC(&config, function, arguments);
}

cudaError_t cudaGetFuncBySymbol(cudaFunction_t* handle, const void* function) {
  return with_context([&] {
    require(is_registered(function), cudaErrorInvalidDeviceFunction);
    at(handle) = function_of(function);
  });
}
cudaError_t cudaGetKernel(cudaKernel_t* handle, const void* function) {
  return cudaGetFuncBySymbol(reinterpret_cast<cudaFunction_t*>(handle), function);
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* function) {
  return with_context([&] {
    const auto get = [&](CUfunction_attribute attribute) {
      int value = 0;
      check(cuFuncGetAttribute(&value, attribute, function_of(function)));
      return value;
    };
    const auto bytes = [&](CUfunction_attribute attribute) { return static_cast<size_t>(get(attribute)); };
    at(attributes) = {bytes(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES),
                      bytes(CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES),
                      bytes(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES),
                      get(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
                      get(CU_FUNC_ATTRIBUTE_NUM_REGS),
                      get(CU_FUNC_ATTRIBUTE_PTX_VERSION),
                      get(CU_FUNC_ATTRIBUTE_BINARY_VERSION),
                      get(CU_FUNC_ATTRIBUTE_CACHE_MODE_CA),
                      get(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES),
                      get(CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT),
                      get(CU_FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET),
                      get(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH),
                      get(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT),
                      get(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH),
                      get(CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE),
                      get(CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED)};
  });
}

cudaError_t cudaFuncSetAttribute(const void* function, cudaFuncAttribute attribute, int value) {
  return with_context([&] {
    check(cuFuncSetAttribute(function_of(function), static_cast<CUfunction_attribute>(attribute), value));
  });
}
cudaError_t cudaFuncGetName(const char** name, const void* function) {
  return with_context([&] { check(cuFuncGetName(name, function_of(function))); });
}
cudaError_t cudaFuncGetParamInfo(const void* function, size_t index, size_t* offset, size_t* size_bytes) {
  return with_context([&] { check(cuFuncGetParamInfo(function_of(function), index, offset, size_bytes)); });
}
cudaError_t cudaFuncSetCacheConfig(const void* function, cudaFuncCache cache) {
  return with_context(
      [&] { check(cuFuncSetCacheConfig(function_of(function), static_cast<CUfunc_cache>(cache))); });
}
cudaError_t cudaFuncSetSharedMemConfig(const void* function, cudaSharedMemConfig banks) {
  return with_context(
      [&] { check(cuFuncSetSharedMemConfig(function_of(function), static_cast<CUsharedconfig>(banks))); });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, const void* function,
                                                                   int threads, size_t shared_bytes,
                                                                   unsigned flags) {
  return with_context([&] {
    check(cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, function_of(function), threads,
                                                               shared_bytes, flags));
  });
}
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* function, int threads,
                                                          size_t shared_bytes) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, function, threads, shared_bytes, 0);
}
cudaError_t cudaOccupancyAvailableDynamicSMemPerBlock(size_t* shared_bytes, const void* function, int blocks,
                                                      int threads) {
  return with_context([&] {
    check(cuOccupancyAvailableDynamicSMemPerBlock(shared_bytes, function_of(function), blocks, threads));
  });
}

cudaError_t cudaOccupancyMaxPotentialClusterSize(int* blocks, const void* function,
                                                 const cudaLaunchConfig_t* config) {
  return with_context([&] {
    const CUlaunchConfig converted = for_driver(at(config));
    check(cuOccupancyMaxPotentialClusterSize(blocks, function_of(function), &converted));
  });
}

cudaError_t cudaOccupancyMaxActiveClusters(int* clusters, const void* function,
                                           const cudaLaunchConfig_t* config) {
  return with_context([&] {
    const CUlaunchConfig converted = for_driver(at(config));
    check(cuOccupancyMaxActiveClusters(clusters, function_of(function), &converted));
  });
}

extern "C" {

cudaError_t __cudaGetKernel(cudaKernel_t* kernel, const void* function) {
  return cudaGetKernel(kernel, function);
}

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes, cudaStream_t stream) {
  if (nesting == kMaxNesting) refuse_call("a launch within the arguments of 16 others");
  pushed[nesting++] = {grid, block, shared_bytes, stream};
  return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* shared_bytes, cudaStream_t* stream) {
  if (nesting == 0) return last_error() = cudaErrorMissingConfiguration;
  const cudaLaunchConfig_t& config = pushed[--nesting];
  std::tie(*grid, *block, *shared_bytes, *stream) =
      std::tie(config.gridDim, config.blockDim, config.dynamicSmemBytes, config.stream);
  return cudaSuccess;
}

cudaError_t __cudaLaunchKernel(cudaKernel_t kernel, dim3 grid, dim3 block, void** arguments,
                               size_t shared_bytes, cudaStream_t stream) {
  return cudaLaunchKernel(kernel, grid, block, arguments, shared_bytes, stream);
}

}  // extern "C"
