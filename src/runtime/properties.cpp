#include "runtime/properties.h"

#include <cuda.h>

#include <climits>
#include <cmath>

#include "simulate/launch_limits.h"

namespace coalcheck::runtime {
namespace {

constexpr double kKhzInGhz = 1e6;

uint32_t bus_bits(const timing::GpuModel& gpu) {
  return gpu.memory_bus_bits != 0 ? gpu.memory_bus_bits : 4096;
}

// The limits on textures and surfaces, which are the same from compute capability 6.0 on.
void list_image_limits(cudaDeviceProp& properties, const auto& each) {
  const auto limits = [&](int* fields, std::initializer_list<std::pair<cudaDeviceAttr, int>> values) {
    for (const auto& [attribute, value] : values) each(attribute, *fields++, value);
  };
  limits(&properties.maxTexture1D, {{cudaDevAttrMaxTexture1DWidth, 131072}});
  limits(&properties.maxTexture1DMipmap, {{cudaDevAttrMaxTexture1DMipmappedWidth, 32768}});
  limits(properties.maxTexture1DLayered,
         {{cudaDevAttrMaxTexture1DLayeredWidth, 32768}, {cudaDevAttrMaxTexture1DLayeredLayers, 2048}});
  limits(properties.maxTexture2D,
         {{cudaDevAttrMaxTexture2DWidth, 131072}, {cudaDevAttrMaxTexture2DHeight, 65536}});
  limits(properties.maxTexture2DMipmap,
         {{cudaDevAttrMaxTexture2DMipmappedWidth, 32768}, {cudaDevAttrMaxTexture2DMipmappedHeight, 32768}});
  limits(properties.maxTexture2DLinear, {{cudaDevAttrMaxTexture2DLinearWidth, 131072},
                                         {cudaDevAttrMaxTexture2DLinearHeight, 65000},
                                         {cudaDevAttrMaxTexture2DLinearPitch, 2097120}});
  limits(properties.maxTexture2DGather,
         {{cudaDevAttrMaxTexture2DGatherWidth, 32768}, {cudaDevAttrMaxTexture2DGatherHeight, 32768}});
  limits(properties.maxTexture2DLayered, {{cudaDevAttrMaxTexture2DLayeredWidth, 32768},
                                          {cudaDevAttrMaxTexture2DLayeredHeight, 32768},
                                          {cudaDevAttrMaxTexture2DLayeredLayers, 2048}});
  limits(properties.maxTexture3D, {{cudaDevAttrMaxTexture3DWidth, 16384},
                                   {cudaDevAttrMaxTexture3DHeight, 16384},
                                   {cudaDevAttrMaxTexture3DDepth, 16384}});
  limits(properties.maxTexture3DAlt, {{cudaDevAttrMaxTexture3DWidthAlt, 8192},
                                      {cudaDevAttrMaxTexture3DHeightAlt, 8192},
                                      {cudaDevAttrMaxTexture3DDepthAlt, 32768}});
  limits(&properties.maxTextureCubemap, {{cudaDevAttrMaxTextureCubemapWidth, 32768}});
  limits(properties.maxTextureCubemapLayered, {{cudaDevAttrMaxTextureCubemapLayeredWidth, 32768},
                                               {cudaDevAttrMaxTextureCubemapLayeredLayers, 2046}});
  limits(&properties.maxSurface1D, {{cudaDevAttrMaxSurface1DWidth, 32768}});
  limits(properties.maxSurface1DLayered,
         {{cudaDevAttrMaxSurface1DLayeredWidth, 32768}, {cudaDevAttrMaxSurface1DLayeredLayers, 2048}});
  limits(properties.maxSurface2D,
         {{cudaDevAttrMaxSurface2DWidth, 131072}, {cudaDevAttrMaxSurface2DHeight, 65536}});
  limits(properties.maxSurface2DLayered, {{cudaDevAttrMaxSurface2DLayeredWidth, 32768},
                                          {cudaDevAttrMaxSurface2DLayeredHeight, 32768},
                                          {cudaDevAttrMaxSurface2DLayeredLayers, 2048}});
  limits(properties.maxSurface3D, {{cudaDevAttrMaxSurface3DWidth, 16384},
                                   {cudaDevAttrMaxSurface3DHeight, 16384},
                                   {cudaDevAttrMaxSurface3DDepth, 16384}});
  limits(&properties.maxSurfaceCubemap, {{cudaDevAttrMaxSurfaceCubemapWidth, 32768}});
  limits(properties.maxSurfaceCubemapLayered, {{cudaDevAttrMaxSurfaceCubemapLayeredWidth, 32768},
                                               {cudaDevAttrMaxSurfaceCubemapLayeredLayers, 2046}});
}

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
  each(cudaDevAttrMaxSharedMemoryPerBlock, properties.sharedMemPerBlock, kStaticSharedBytes);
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
       sm >= 80 ? gpu.l2_bytes / 8 * 5 : 0);
  each(cudaDevAttrMaxAccessPolicyWindowSize, properties.accessPolicyMaxWindowSize, sm >= 80 ? 128 << 20 : 0);
  each(cudaDevAttrGlobalMemoryBusWidth, properties.memoryBusWidth, bus_bits(gpu));
  each(cudaDevAttrTextureAlignment, properties.textureAlignment, 512);
  each(cudaDevAttrTexturePitchAlignment, properties.texturePitchAlignment, 32);
  each(cudaDevAttrSurfaceAlignment, properties.surfaceAlignment, 512);
  list_image_limits(properties, each);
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
  each(cudaDevAttrHostRegisterReadOnlySupported, properties.hostRegisterReadOnlySupported, 1);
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
  hash_of(gpu).copy(properties.uuid.bytes, sizeof properties.uuid.bytes);
  properties.totalGlobalMem = memory_bytes(gpu);
  list_properties(gpu, properties,
                  []<class T>(cudaDeviceAttr, T& field, uint64_t value) { field = static_cast<T>(value); });
#if CUDART_VERSION < 13000
  properties.clockRate = attribute_of(gpu, cudaDevAttrClockRate);
  properties.memoryClockRate = attribute_of(gpu, cudaDevAttrMemoryClockRate);
  properties.deviceOverlap = 1;
  properties.maxTexture1DLinear = attribute_of(gpu, cudaDevAttrMaxTexture1DLinearWidth);
  properties.singleToDoublePrecisionPerfRatio =
      attribute_of(gpu, cudaDevAttrSingleToDoublePrecisionPerfRatio);
#endif
  return properties;
}

int attribute_of(const timing::GpuModel& gpu, int attribute) {
  const timing::Speeds& speeds = gpu.speeds;
  const uint32_t sm = gpu.device.arch.sm;
  switch (attribute) {
    // L1 serves one wavefront a cycle, and DRAM moves data on both edges of its clock. Programs work the
    // memory's speed out from that clock.
    case CU_DEVICE_ATTRIBUTE_CLOCK_RATE: return static_cast<int>(speeds.l1_wavefronts_per_ns * kKhzInGhz);
    case CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE:
      return static_cast<int>(speeds.dram_read_bytes_per_ns * CHAR_BIT / bus_bits(gpu) / 2 * kKhzInGhz);
    case CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO:
      return static_cast<int>(
          std::exp2(std::round(std::log2(speeds.instructions_per_ns / speeds.double_instructions_per_ns))));
    case CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_LINEAR_WIDTH: return kMostLinearTexels;
    case CU_DEVICE_ATTRIBUTE_TENSOR_MAP_ACCESS_SUPPORTED: return sm >= 90 ? 1 : 0;
    case CU_DEVICE_ATTRIBUTE_MEM_SYNC_DOMAIN_COUNT: return sm >= 90 ? 4 : 1;
    case CU_DEVICE_ATTRIBUTE_NUMA_ID: return -1;
    case CU_DEVICE_ATTRIBUTE_GPU_OVERLAP:
    case CU_DEVICE_ATTRIBUTE_CAN_TEX2D_GATHER:
    case CU_DEVICE_ATTRIBUTE_VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED:
    case CU_DEVICE_ATTRIBUTE_CAN_USE_64_BIT_STREAM_MEM_OPS:
    case CU_DEVICE_ATTRIBUTE_CAN_USE_STREAM_WAIT_VALUE_NOR: return 1;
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
