#include "runtime/properties.h"

#include <climits>

#include "simulate/launch_limits.h"

namespace coalcheck::runtime {
namespace {

// A description has only the memory's speed. Programs work that out from a width and a clock.
constexpr int kBusBits = 4096;
constexpr double kKhzInGhz = 1e6;

// Calls `each` with every attribute that is also a property: its name, its field and its value.
void list_properties(const timing::GpuModel& gpu, cudaDeviceProp& properties, const auto& each) {
  const uint32_t sm = gpu.device.arch.sm;
  each(cudaDevAttrMaxThreadsPerBlock, properties.maxThreadsPerBlock, 1024);
  each(cudaDevAttrMaxBlockDimX, properties.maxThreadsDim[0], 1024);
  each(cudaDevAttrMaxBlockDimY, properties.maxThreadsDim[1], 1024);
  each(cudaDevAttrMaxBlockDimZ, properties.maxThreadsDim[2], 64);
  each(cudaDevAttrMaxGridDimX, properties.maxGridSize[0], INT_MAX);
  each(cudaDevAttrMaxGridDimY, properties.maxGridSize[1], 65535);
  each(cudaDevAttrMaxGridDimZ, properties.maxGridSize[2], 65535);
  each(cudaDevAttrMaxSharedMemoryPerBlock, properties.sharedMemPerBlock, kUsualSharedBytes);
  each(cudaDevAttrMaxSharedMemoryPerBlockOptin, properties.sharedMemPerBlockOptin,
       simulate::max_shared_bytes(gpu.device.arch));
  each(cudaDevAttrMaxSharedMemoryPerMultiprocessor, properties.sharedMemPerMultiprocessor,
       gpu.shared_bytes_per_sm);
  each(cudaDevAttrReservedSharedMemoryPerBlock, properties.reservedSharedMemPerBlock, sm >= 80 ? 1024 : 0);
  each(cudaDevAttrTotalConstantMemory, properties.totalConstMem, 65536);
  each(cudaDevAttrWarpSize, properties.warpSize, kWarpSize);
  each(cudaDevAttrMaxPitch, properties.memPitch, INT_MAX);
  each(cudaDevAttrMaxRegistersPerBlock, properties.regsPerBlock, gpu.registers_per_sm);
  each(cudaDevAttrMaxRegistersPerMultiprocessor, properties.regsPerMultiprocessor, gpu.registers_per_sm);
  each(cudaDevAttrMultiProcessorCount, properties.multiProcessorCount, gpu.sms);
  each(cudaDevAttrMaxThreadsPerMultiProcessor, properties.maxThreadsPerMultiProcessor,
       uint64_t{gpu.warps_per_sm} * kWarpSize);
  each(cudaDevAttrMaxBlocksPerMultiprocessor, properties.maxBlocksPerMultiProcessor, gpu.blocks_per_sm);
  each(cudaDevAttrComputeCapabilityMajor, properties.major, sm / 10);
  each(cudaDevAttrComputeCapabilityMinor, properties.minor, sm % 10);
  each(cudaDevAttrL2CacheSize, properties.l2CacheSize, gpu.l2_bytes);
  each(cudaDevAttrMaxPersistingL2CacheSize, properties.persistingL2CacheMaxSize,
       sm >= 80 ? gpu.l2_bytes / 2 : 0);
  each(cudaDevAttrMaxAccessPolicyWindowSize, properties.accessPolicyMaxWindowSize, sm >= 80 ? 128 << 20 : 0);
  each(cudaDevAttrGlobalMemoryBusWidth, properties.memoryBusWidth, kBusBits);
  each(cudaDevAttrTextureAlignment, properties.textureAlignment, 512);
  each(cudaDevAttrTexturePitchAlignment, properties.texturePitchAlignment, 32);
  each(cudaDevAttrSurfaceAlignment, properties.surfaceAlignment, 512);
  each(cudaDevAttrMaxTexture1DWidth, properties.maxTexture1D, 131072);
  each(cudaDevAttrMaxTexture2DWidth, properties.maxTexture2D[0], 131072);
  each(cudaDevAttrMaxTexture2DHeight, properties.maxTexture2D[1], 65536);
  each(cudaDevAttrMaxTexture3DWidth, properties.maxTexture3D[0], 16384);
  each(cudaDevAttrMaxTexture3DHeight, properties.maxTexture3D[1], 16384);
  each(cudaDevAttrMaxTexture3DDepth, properties.maxTexture3D[2], 16384);
  each(cudaDevAttrAsyncEngineCount, properties.asyncEngineCount, 2);
  each(cudaDevAttrCanMapHostMemory, properties.canMapHostMemory, 1);
  each(cudaDevAttrCanUseHostPointerForRegisteredMem, properties.canUseHostPointerForRegisteredMem, 1);
  each(cudaDevAttrClusterLaunch, properties.clusterLaunch, sm >= 90 ? 1 : 0);
  each(cudaDevAttrComputePreemptionSupported, properties.computePreemptionSupported, 1);
  each(cudaDevAttrConcurrentKernels, properties.concurrentKernels, 1);
  each(cudaDevAttrConcurrentManagedAccess, properties.concurrentManagedAccess, 1);
  each(cudaDevAttrCooperativeLaunch, properties.cooperativeLaunch, 1);
  each(cudaDevAttrGlobalL1CacheSupported, properties.globalL1CacheSupported, 1);
  each(cudaDevAttrHostRegisterSupported, properties.hostRegisterSupported, 1);
  each(cudaDevAttrLocalL1CacheSupported, properties.localL1CacheSupported, 1);
  each(cudaDevAttrManagedMemory, properties.managedMemory, 1);
  each(cudaDevAttrMemoryPoolsSupported, properties.memoryPoolsSupported, 1);
  each(cudaDevAttrStreamPrioritiesSupported, properties.streamPrioritiesSupported, 1);
  each(cudaDevAttrUnifiedAddressing, properties.unifiedAddressing, 1);
}

}  // namespace

uint64_t memory_bytes(const timing::GpuModel& gpu) {
  constexpr uint64_t kUsualGib = 16;
  return (gpu.memory_gib != 0 ? gpu.memory_gib : kUsualGib) << 30;
}

cudaDeviceProp properties_of(const timing::GpuModel& gpu) {
  cudaDeviceProp properties{};
  gpu.device.name.copy(properties.name, sizeof properties.name - 1);
  properties.totalGlobalMem = memory_bytes(gpu);
  list_properties(gpu, properties,
                  []<class T>(cudaDeviceAttr, T& field, uint64_t value) { field = static_cast<T>(value); });
#if CUDART_VERSION < 13000
  properties.clockRate = attribute_of(gpu, cudaDevAttrClockRate);
  properties.memoryClockRate = attribute_of(gpu, cudaDevAttrMemoryClockRate);
  properties.deviceOverlap = 1;
#endif
  return properties;
}

int attribute_of(const timing::GpuModel& gpu, cudaDeviceAttr attribute) {
  switch (attribute) {
    // L1 serves one wavefront a cycle, and DRAM moves data on both edges of its clock.
    case cudaDevAttrClockRate: return static_cast<int>(gpu.speeds.l1_wavefronts_per_ns * kKhzInGhz);
    case cudaDevAttrMemoryClockRate:
      return static_cast<int>(gpu.speeds.dram_read_bytes_per_ns * CHAR_BIT / kBusBits / 2 * kKhzInGhz);
    case cudaDevAttrGpuOverlap: return 1;
    case cudaDevAttrMaxTexture1DLinearWidth: return 1 << 28;
    default: break;
  }
  int found = 0;
  cudaDeviceProp unused{};
  list_properties(gpu, unused, [&](cudaDeviceAttr name, auto&, uint64_t value) {
    if (name == attribute) found = static_cast<int>(value);
  });
  return found;
}

}  // namespace coalcheck::runtime
