// Every way to launch a kernel.
#include <cstring>

#include "launch/shape.h"
#include "runtime/kernels.h"
#include "runtime/streams.h"

namespace coalcheck::runtime {
namespace {

// From CUDA 13 on, the runtime no longer has an error of its own for a shape that no GPU takes.
constexpr cudaError_t kBadShape =
    CUDART_VERSION >= 13000 ? cudaErrorInvalidValue : cudaErrorInvalidConfiguration;

Dim3 extent_of(const auto& size) { return {size.x, size.y, size.z}; }

void check_resources(const Kernel& kernel, const launch::Launch& launch, size_t shared_bytes) {
  try {
    launch::check_shape(launch.grid, launch.block);
  } catch (const BadInput&) {
    throw Failure{kBadShape};
  }
  const uint64_t threads = launch.block.volume();
  require(threads <= kernel.function.max_threads.value_or(threads));
  require(threads <= static_cast<uint64_t>(kernel.attributes.maxThreadsPerBlock),
          cudaErrorLaunchOutOfResources);
  require(shared_bytes <= static_cast<size_t>(kernel.attributes.maxDynamicSharedSizeBytes));
}

}  // namespace

Work kernel_work(Runtime& runtime, const cudaLaunchConfig_t& config, const void* function, void** arguments) {
  const Kernel& kernel = kernel_of(runtime, function);
  launch::Launch launch{kernel.unit.code, kernel.symbol, extent_of(config.gridDim),
                        extent_of(config.blockDim), static_cast<uint32_t>(config.dynamicSmemBytes)};
  check_resources(kernel, launch, config.dynamicSmemBytes);
  for (const cudaLaunchAttribute& attribute : std::span(config.attrs, config.numAttrs)) {
    if (attribute.id == cudaLaunchAttributeCooperative && attribute.val.cooperative != 0) {
      const timing::GpuModel& gpu = runtime.session.gpu;
      const uint64_t resident = kernel.resident_blocks(gpu, launch.block.volume(), config.dynamicSmemBytes);
      require(launch.grid.volume() <= resident * gpu.sms, cudaErrorCooperativeLaunchTooLarge);
    }
  }
  const Dim3 cluster = launch.cluster = kernel.cluster_of(config);
  require(launch.grid.x % cluster.x == 0 && launch.grid.y % cluster.y == 0 && launch.grid.z % cluster.z == 0,
          cudaErrorInvalidClusterSize);
  launch.parameters.resize(kernel.offsets.back());
  require(arguments != nullptr || kernel.function.parameters.empty());
  for (size_t index = 0; index < kernel.function.parameters.size(); ++index) {
    const ptx::Variable& parameter = launch.code->module->variables[kernel.function.parameters[index]];
    std::memcpy(&launch.parameters[kernel.offsets[index]], arguments[index], parameter.size_bytes);
  }
  return [module = &kernel.module, launch = std::move(launch)](Runtime& later) {
    later.execute(*module, launch);
  };
}

}  // namespace coalcheck::runtime

using namespace coalcheck::runtime;

namespace {

// The arguments of one <<<…>>> may launch kernels of their own, so these nest.
constexpr size_t kMaxNesting = 16;
thread_local std::array<cudaLaunchConfig_t, kMaxNesting> pushed;
thread_local size_t nesting = 0;

}  // namespace

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* func, void** args) {
  return issue(config->stream, cudaGraphNodeTypeKernel,
               [&](Runtime& runtime) { return kernel_work(runtime, *config, func, args); });
}

cudaError_t cudaLaunchKernel(const void* func, dim3 gridDim, dim3 blockDim, void** args, size_t sharedMem,
                             cudaStream_t stream) {
  const cudaLaunchConfig_t config{gridDim, blockDim, sharedMem, stream};
  return cudaLaunchKernelExC(&config, func, args);
}

cudaError_t cudaLaunchCooperativeKernel(const void* func, dim3 gridDim, dim3 blockDim, void** args,
                                        size_t sharedMem, cudaStream_t stream) {
  cudaLaunchAttribute cooperative{.id = cudaLaunchAttributeCooperative, .val = {.cooperative = 1}};
  const cudaLaunchConfig_t config{gridDim, blockDim, sharedMem, stream, &cooperative, 1};
  return cudaLaunchKernelExC(&config, func, args);
}

extern "C" {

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
