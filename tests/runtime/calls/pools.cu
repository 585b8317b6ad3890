// Memory in a stream's order, and virtual memory.
#include "calls.cuh"

uint64_t attribute(cudaMemPool_t pool, cudaMemPoolAttr name) {
  uint64_t value = 0;
  OK(cudaMemPoolGetAttribute(pool, name, &value));
  return value;
}

PART(in_order) {
  const cudaStream_t stream = new_stream();
  cudaMemPool_t usual = nullptr;
  int* memory = nullptr;
  void* pinned = nullptr;
  uint64_t value = 0;
  TRY(cudaDeviceGetDefaultMemPool(&usual, 1));
  TRY(cudaDeviceGetDefaultMemPool(&usual, 0));
  TRY(cudaMallocAsync(&memory, 0, stream));
  TRY(cudaMallocAsync(&memory, size_t{1} << 42, stream));
  TRY(cudaMallocAsync(static_cast<void**>(nullptr), 4, stream));
  TRY(cudaMallocAsync(&memory, 1000, stream));
  OK(cudaMemsetAsync(memory, 0, 4, stream));
  OK(launch(stream, add, memory, 3));
  SEE(fetch(memory));
  SEE(attribute(usual, cudaMemPoolAttrUsedMemCurrent));
  SEE(attribute(usual, cudaMemPoolAttrReservedMemCurrent));
  SEE(attribute(usual, cudaMemPoolReuseAllowOpportunistic));
  TRY(cudaFreeAsync(memory + 1, stream));
  TRY(cudaFreeAsync(memory, stream));
  OK(cudaStreamSynchronize(stream));
  TRY(cudaFreeAsync(memory, stream));
  SEE(attribute(usual, cudaMemPoolAttrUsedMemCurrent));
  SEE(attribute(usual, cudaMemPoolAttrUsedMemHigh));
  SEE(attribute(usual, cudaMemPoolAttrReservedMemCurrent));
  TRY(cudaMemPoolSetAttribute(usual, cudaMemPoolAttrUsedMemHigh, &value));
  SEE(attribute(usual, cudaMemPoolAttrUsedMemHigh));
  TRY(cudaMemPoolSetAttribute(usual, cudaMemPoolAttrUsedMemCurrent, &value));
  value = UINT64_MAX;
  TRY(cudaMemPoolSetAttribute(usual, cudaMemPoolAttrUsedMemHigh, &value));
  TRY(cudaMemPoolSetAttribute(usual, cudaMemPoolAttrReleaseThreshold, &value));
  TRY(cudaMemPoolGetAttribute(usual, cudaMemPoolAttr(99), &value));
  OK(cudaMallocAsync(&memory, 40 << 20, stream));
  TRY(cudaFree(memory));
  OK(cudaStreamSynchronize(stream));
  SEE(attribute(usual, cudaMemPoolAttrReservedMemCurrent));
  TRY(cudaMemPoolTrimTo(usual, 0));
  SEE(attribute(usual, cudaMemPoolAttrReservedMemCurrent));
  TRY(cudaFreeAsync(nullptr, stream));
  TRY(cudaFreeAsync(zeros(), stream));
  OK(cudaMallocHost(&pinned, 4));
  TRY(cudaFreeAsync(pinned, stream));
  TRY(cudaMemPoolDestroy(usual));
  TRY(cudaMemPoolTrimTo(nullptr, 0));
}

PART(the_programs_own) {
  const cudaStream_t stream = new_stream();
  cudaMemPoolProps properties{};
  cudaMemPool_t pool = nullptr;
  cudaMemPool_t current = nullptr;
  void* memory = nullptr;
  TRY(cudaMemPoolCreate(&pool, &properties));
  properties.allocType = cudaMemAllocationTypePinned;
  TRY(cudaMemPoolCreate(&pool, &properties));
  properties.location = {cudaMemLocationTypeDevice, 1};
  TRY(cudaMemPoolCreate(&pool, &properties));
  properties.location.id = 0;
  properties.maxSize = 64 << 20;
  TRY(cudaMemPoolCreate(&pool, &properties));
  TRY(cudaMallocFromPoolAsync(&memory, 128 << 20, pool, stream));
  TRY(cudaMallocFromPoolAsync(&memory, 4, nullptr, stream));
  TRY(cudaMallocFromPoolAsync(&memory, 256, pool, stream));
  TRY(cudaDeviceSetMemPool(1, pool));
  TRY(cudaDeviceSetMemPool(0, pool));
  TRY(cudaDeviceGetMemPool(&current, 0));
  SEE(current == pool);
  OK(cudaMallocAsync(&memory, 256, stream));
  SEE(attribute(pool, cudaMemPoolAttrUsedMemCurrent));
  cudaMemAccessDesc access{properties.location, cudaMemAccessFlagsProtReadWrite};
  TRY(cudaMemPoolSetAccess(pool, &access, 1));
  access.location.id = 1;
  TRY(cudaMemPoolSetAccess(pool, &access, 1));
  TRY(cudaMemPoolDestroy(pool));
  OK(cudaDeviceGetMemPool(&current, 0));
  SEE(current == pool);
  TRY(cudaMemsetAsync(memory, 0, 256, stream));
  TRY(cudaFreeAsync(memory, stream));
}

PART(through_the_driver) {
  start();
  CUmemPoolProps properties{CU_MEM_ALLOCATION_TYPE_PINNED, {}, {CU_MEM_LOCATION_TYPE_DEVICE, 0}};
  const CUmemAccessDesc access{properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  CUmemoryPool pool = nullptr;
  CUmemoryPool other = nullptr;
  CUdeviceptr memory = 0;
  uint64_t value = 1 << 20;
  TRY(cuMemPoolCreate(&pool, nullptr));
  TRY(cuMemPoolCreate(&pool, &properties));
  TRY(cuDeviceSetMemPool(0, nullptr));
  TRY(cuDeviceSetMemPool(0, pool));
  TRY(cuDeviceGetMemPool(&other, 0));
  TRY(cuDeviceGetDefaultMemPool(&other, 0));
  SEE(other == pool);
  TRY(cuMemPoolSetAccess(pool, &access, 1));
  TRY(cuMemPoolSetAttribute(pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &value));
  TRY(cuMemAllocAsync(&memory, 0, nullptr));
  TRY(cuMemAllocAsync(&memory, 512, nullptr));
  TRY(cuMemAllocFromPoolAsync(&memory, 512, pool, nullptr));
  TRY(cuMemPoolGetAttribute(pool, CU_MEMPOOL_ATTR_USED_MEM_CURRENT, &value));
  SEE(value);
  TRY(cuMemFreeAsync(memory, nullptr));
  TRY(cuMemPoolTrimTo(pool, 0));
  TRY(cuMemPoolDestroy(pool));
  TRY(cuMemPoolDestroy(nullptr));
}

PART(virtual_memory) {
  start();
  CUmemAllocationProp properties{CU_MEM_ALLOCATION_TYPE_PINNED, {}, {CU_MEM_LOCATION_TYPE_DEVICE, 0}};
  const CUmemAccessDesc access{properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  CUmemGenericAllocationHandle handle = 0;
  CUdeviceptr range = 0;
  size_t piece = 0;
  TRY(cuMemGetAllocationGranularity(&piece, nullptr, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
  TRY(cuMemGetAllocationGranularity(&piece, &properties, CU_MEM_ALLOC_GRANULARITY_RECOMMENDED));
  SEE(piece);
  TRY(cuMemCreate(&handle, piece / 2, &properties, 0));
  TRY(cuMemCreate(&handle, size_t{1} << 42, &properties, 0));
  TRY(cuMemCreate(&handle, piece, &properties, 0));
  TRY(cuMemGetAllocationPropertiesFromHandle(&properties, handle));
  SEE(properties.location.type);
  TRY(cuMemAddressReserve(&range, 100, 0, 0, 0));
  TRY(cuMemAddressReserve(&range, piece, 3, 0, 0));
  TRY(cuMemAddressReserve(&range, 3 * piece, 0, 0, 0));
  TRY(cuMemsetD8(range, 0, 4));
  TRY(cuMemSetAccess(range, piece, &access, 1));
  TRY(cuMemMap(range + 256, piece, 0, handle, 0));
  TRY(cuMemMap(range, 2 * piece, 0, handle, 0));
  TRY(cuMemMap(range, piece, 0, handle, 0));
  TRY(cuMemMap(range, piece, 0, handle, 0));
  TRY(cuMemMap(range + piece, piece, 0, handle, 0));
  TRY(cuMemRelease(handle));
  TRY(cuMemsetD8(range, 0, 4));
  TRY(cuMemSetAccess(range, 2 * piece, &access, 1));
  TRY(cuMemsetD32(range, 6, 1));
  OK(launch(nullptr, add, reinterpret_cast<int*>(range), 1));
  SEE(fetch(range + piece));
  TRY(cuMemFree(range));
  TRY(cuMemAddressFree(range, 3 * piece));
  TRY(cuMemUnmap(range, piece / 2));
  TRY(cuMemUnmap(range, 2 * piece));
  TRY(cuMemUnmap(range, piece));
  TRY(cuMemAddressFree(range, piece));
  TRY(cuMemAddressFree(range, 3 * piece));
}
