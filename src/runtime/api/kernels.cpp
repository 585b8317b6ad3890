#include "runtime/kernels.h"

#include "launch/compile/ptxas.h"
#include "runtime/properties.h"
#include "simulate/launch_limits.h"
#include "timing/occupancy.h"

namespace coalcheck::runtime {
namespace {

constexpr uint32_t kMaxThreads = 1024;

Kernel describe(Runtime& runtime, const Symbol& symbol) {
  const Module::Unit& unit = runtime.unit_of(symbol);
  const ptx::Module& module = *unit.code->module;
  const ptx::Function* function = module.find_function(symbol.name);
  if (function == nullptr) throw CannotMeasure("its PTX lacks the kernel '{}'", symbol.name);
  const timing::GpuModel& gpu = runtime.session.gpu;
  const launch::KernelResources needs = runtime.resources_of(symbol);
  const uint64_t threads =
      std::min(kMaxThreads, timing::warps_by_registers(needs.registers, gpu) * kWarpSize);
  const cudaFuncAttributes attributes{
      .sharedSizeBytes = needs.static_shared_bytes,
      .localSizeBytes = needs.stack_frame_bytes,
      .maxThreadsPerBlock = static_cast<int>(std::min(threads, function->max_threads.value_or(threads))),
      .numRegs = static_cast<int>(needs.registers),
      .ptxVersion = static_cast<int>(unit.arch.sm),
      .binaryVersion = static_cast<int>(gpu.device.arch.sm),
      .maxDynamicSharedSizeBytes =
          static_cast<int>(kUsualSharedBytes - std::min(kUsualSharedBytes, needs.static_shared_bytes)),
      .preferredShmemCarveout = cudaSharedmemCarveoutDefault};
  return {symbol.name, *symbol.module, unit, *function, module.parameter_offsets(*function), attributes};
}

}  // namespace

uint32_t Kernel::resident_blocks(const timing::GpuModel& gpu, uint64_t threads,
                                 size_t dynamic_shared_bytes) const {
  if (threads == 0 || threads > static_cast<uint64_t>(attributes.maxThreadsPerBlock) ||
      dynamic_shared_bytes > static_cast<size_t>(attributes.maxDynamicSharedSizeBytes)) {
    return 0;
  }
  const timing::BlockNeeds needs{static_cast<uint32_t>(threads), static_cast<uint32_t>(attributes.numRegs),
                                 static_cast<uint32_t>(attributes.sharedSizeBytes + dynamic_shared_bytes)};
  return timing::occupancy(needs, gpu).blocks;
}

Dim3 Kernel::cluster_of(const cudaLaunchConfig_t& config) const {
  std::vector<uint32_t> sizes = function.required_cluster;
  for (const cudaLaunchAttribute& attribute : std::span(config.attrs, config.numAttrs)) {
    if (attribute.id != cudaLaunchAttributeClusterDimension || !function.required_cluster.empty()) continue;
    sizes = {attribute.val.clusterDim.x, attribute.val.clusterDim.y, attribute.val.clusterDim.z};
  }
  sizes.resize(3, 1);
  const Dim3 cluster{sizes[0], sizes[1], sizes[2]};
  require(cluster.volume() != 0 && cluster.volume() <= most_cluster_blocks(), cudaErrorInvalidClusterSize);
  return cluster;
}

Kernel& kernel_of(Runtime& runtime, const void* function) {
  static std::map<std::pair<const Module*, const void*>, Kernel> known;
  const auto symbol = registry().kernels.find(function);
  require(symbol != registry().kernels.end(), cudaErrorInvalidDeviceFunction);
  const std::pair<const Module*, const void*> key(symbol->second.module, function);
  const auto found = known.find(key);
  return found != known.end() ? found->second
                              : known.emplace(key, describe(runtime, symbol->second)).first->second;
}

}  // namespace coalcheck::runtime

using namespace coalcheck::runtime;

cudaError_t cudaGetKernel(cudaKernel_t* kernelPtr, const void* entryFuncAddr) {
  *kernelPtr = static_cast<cudaKernel_t>(const_cast<void*>(entryFuncAddr));
  return cudaSuccess;
}

extern "C" cudaError_t __cudaGetKernel(cudaKernel_t* kernel, const void* function) {
  return cudaGetKernel(kernel, function);
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attr, const void* func) {
  return call([&](Runtime& runtime) { *attr = kernel_of(runtime, func).attributes; });
}

cudaError_t cudaFuncGetName(const char** name, const void* func) {
  return call([&](Runtime& runtime) { *name = kernel_of(runtime, func).symbol.c_str(); });
}

cudaError_t cudaFuncSetAttribute(const void* func, cudaFuncAttribute attr, int value) {
  return call([&](Runtime& runtime) {
    cudaFuncAttributes& attributes = kernel_of(runtime, func).attributes;
    if (attr == cudaFuncAttributePreferredSharedMemoryCarveout) attributes.preferredShmemCarveout = value;
    if (attr == cudaFuncAttributeNonPortableClusterSizeAllowed) {
      attributes.nonPortableClusterSizeAllowed = value;
    }
    if (attr != cudaFuncAttributeMaxDynamicSharedMemorySize) return;
    require(value >= 0 && attributes.sharedSizeBytes + value <=
                              coalcheck::simulate::max_shared_bytes(runtime.session.gpu.device.arch));
    attributes.maxDynamicSharedSizeBytes = value;
  });
}

cudaError_t cudaFuncSetCacheConfig(const void* /*func*/, cudaFuncCache /*cacheConfig*/) { return succeed(); }
cudaError_t cudaFuncSetSharedMemConfig(const void* /*func*/, cudaSharedMemConfig /*config*/) {
  return succeed();
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* numBlocks, const void* func, int blockSize,
                                                          size_t dynamicSMemSize) {
  return call([&](Runtime& runtime) {
    require(blockSize > 0);
    *numBlocks = static_cast<int>(
        kernel_of(runtime, func).resident_blocks(runtime.session.gpu, blockSize, dynamicSMemSize));
  });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* numBlocks, const void* func,
                                                                   int blockSize, size_t dynamicSMemSize,
                                                                   unsigned /*flags*/) {
  return cudaOccupancyMaxActiveBlocksPerMultiprocessor(numBlocks, func, blockSize, dynamicSMemSize);
}

cudaError_t cudaOccupancyMaxPotentialClusterSize(int* clusterSize, const void* func,
                                                 const cudaLaunchConfig_t* /*launchConfig*/) {
  return call([&](Runtime& runtime) {
    *clusterSize = static_cast<int>(kernel_of(runtime, func).most_cluster_blocks());
  });
}

// A GPU may fit a few less, as a cluster must lie within one group of multiprocessors.
cudaError_t cudaOccupancyMaxActiveClusters(int* numClusters, const void* func,
                                           const cudaLaunchConfig_t* launchConfig) {
  return call([&](Runtime& runtime) {
    const Kernel& kernel = kernel_of(runtime, func);
    const coalcheck::timing::GpuModel& gpu = runtime.session.gpu;
    const auto [x, y, z] = launchConfig->blockDim;
    const uint64_t blocks =
        kernel.resident_blocks(gpu, uint64_t{x} * y * z, launchConfig->dynamicSmemBytes) * gpu.sms;
    *numClusters = static_cast<int>(blocks / kernel.cluster_of(*launchConfig).volume());
  });
}
