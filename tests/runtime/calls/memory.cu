// Allocations, and what is known of a pointer.
#include "calls.cuh"

__device__ int table[8] = {1, 2, 3};
__managed__ int shared_value = 4;
alignas(4096) char pageable[3 * 4096];

PART(device_memory) {
  void* pointer = &pointer;
  CUdeviceptr memory = 0;
  CUdeviceptr base = 0;
  size_t bytes = 0;
  size_t before = 0;
  cudaPitchedPtr volume{};
  TRY(cudaMalloc(&pointer, 0));
  SEE(pointer == nullptr);
  TRY(cudaMalloc(static_cast<void**>(nullptr), 4));
  TRY(cudaMalloc(&pointer, size_t{1} << 42));
  TRY(cudaMalloc(&pointer, SIZE_MAX));
  TRY(cudaMemGetInfo(&before, &bytes));
  TRY(cudaMalloc(&pointer, 1 << 30));
  TRY(cuMemGetInfo(&bytes, nullptr));
  SEE((before - bytes) >> 30);
  TRY(cudaFree(static_cast<char*>(pointer) + 256));
  TRY(cudaFreeHost(pointer));
  TRY(cudaFree(pointer));
  TRY(cudaFree(pointer));
  TRY(cudaFree(pageable));
  TRY(cudaMallocPitch(&pointer, &bytes, 513, 3));
  SEE(bytes);
  TRY(cudaMallocPitch(&pointer, &bytes, 0, 3));
  SEE(bytes);
  TRY(cudaMallocPitch(&pointer, nullptr, 4, 3));
  TRY(cudaMallocPitch(&pointer, &bytes, 1 << 24, 1 << 24));
  TRY(cudaMalloc3D(&volume, {100, 3, 2}));
  SEE(volume.pitch);
  SEE(volume.xsize);
  SEE(volume.ysize);
  TRY(cudaMalloc3D(nullptr, {100, 3, 2}));
  TRY(cuMemAlloc(&memory, 0));
  TRY(cuMemAlloc(nullptr, 4));
  TRY(cuMemAllocPitch(&memory, &bytes, 100, 2, 3));
  TRY(cuMemAllocPitch(&memory, &bytes, 0, 2, 4));
  TRY(cuMemAllocPitch(&memory, &bytes, 100, 2, 16));
  TRY(cuMemAlloc(&memory, 100));
  SEE(memory % 256);
  TRY(cuMemGetAddressRange(&base, &bytes, memory + 99));
  SEE(base == memory);
  SEE(bytes);
  TRY(cuMemGetAddressRange(&base, &bytes, memory + 100));
  TRY(cuMemGetAddressRange(&base, &bytes, address(pageable)));
  TRY(cuMemFree(0));
  TRY(cuMemFree(memory + 1));
  TRY(cuMemFree(memory));
}

PART(host_memory) {
  void* pinned = &pinned;
  void* mapped = nullptr;
  CUdeviceptr memory = 0;
  unsigned flags = 0;
  TRY(cudaMallocHost(&pinned, 0));
  SEE(pinned == nullptr);
  TRY(cudaHostAlloc(&pinned, 64, 99));
  TRY(cudaHostAlloc(&pinned, 64, cudaHostAllocPortable));
  TRY(cudaHostGetFlags(&flags, pinned));
  SEE(flags);
  TRY(cudaHostGetFlags(&flags, pageable));
  TRY(cudaHostGetDevicePointer(&mapped, static_cast<char*>(pinned) + 8, 0));
  SEE(static_cast<char*>(mapped) - static_cast<char*>(pinned));
  TRY(cudaHostGetDevicePointer(&mapped, pinned, 1));
  TRY(cudaHostGetDevicePointer(&mapped, pageable, 0));
  TRY(cudaHostGetDevicePointer(&mapped, zeros(), 0));
  TRY(cudaHostRegister(pinned, 64, 0));
  TRY(cudaHostUnregister(pinned));
  TRY(cudaFree(pinned));
  TRY(cudaFreeHost(pinned));
  TRY(cudaFreeHost(pinned));
  TRY(cudaFreeHost(nullptr));
  TRY(cudaHostRegister(nullptr, 64, 0));
  TRY(cudaHostRegister(pageable, 0, 0));
  TRY(cudaHostRegister(pageable, 64, 99));
  TRY(cudaHostRegister(zeros(), 64, 0));
  TRY(cudaHostRegister(pageable, 100, cudaHostRegisterMapped));
  TRY(cudaHostRegister(pageable + 96, 100, 0));
  TRY(cudaHostRegister(pageable + 200, 100, 0));
  TRY(cudaHostGetFlags(&flags, pageable));
  SEE(flags);
  TRY(cudaHostGetDevicePointer(&mapped, pageable, 0));
  OK(launch(nullptr, add, static_cast<int*>(mapped), 5));
  SEE(fetch(pageable));
  TRY(cudaFreeHost(pageable));
  TRY(cudaHostUnregister(pageable + 4));
  TRY(cudaHostUnregister(pageable));
  TRY(cudaHostUnregister(pageable + 8192));
  TRY(cudaHostUnregister(nullptr));
  TRY(cuMemAllocHost(&pinned, 0));
  TRY(cuMemAllocHost(&pinned, 64));
  TRY(cuMemFreeHost(pinned));
  TRY(cuMemHostAlloc(&pinned, 64, CU_MEMHOSTALLOC_WRITECOMBINED));
  TRY(cuMemHostGetFlags(&flags, pinned));
  SEE(flags);
  TRY(cuMemHostGetDevicePointer(&memory, pinned, 0));
  TRY(cuMemHostGetDevicePointer(nullptr, pinned, 0));
  TRY(cuMemHostRegister(pageable + 4096, 4096, 0));
  TRY(cuMemHostUnregister(pageable + 4096));
  TRY(cuMemHostUnregister(pageable + 4096));
}

PART(managed_memory) {
  int* managed = nullptr;
  CUdeviceptr memory = 0;
  int* device = zeros();
  const cudaStream_t stream = new_stream();
  const cudaMemLocation gpu{cudaMemLocationTypeDevice, 0};
  const cudaMemLocation other_gpu{cudaMemLocationTypeDevice, 1};
  const cudaMemLocation host{cudaMemLocationTypeHost};
  TRY(cudaMallocManaged(&managed, 0));
  TRY(cudaMallocManaged(&managed, 64, 0));
  TRY(cudaMallocManaged(&managed, 64, cudaMemAttachHost));
  TRY(cudaStreamAttachMemAsync(stream, managed));
  TRY(cudaStreamAttachMemAsync(stream, managed, 64, cudaMemAttachGlobal));
  TRY(cudaStreamAttachMemAsync(stream, managed, 32, cudaMemAttachGlobal));
  TRY(cudaStreamAttachMemAsync(stream, managed, 0, 99));
  TRY(cudaStreamAttachMemAsync(nullptr, managed));
  TRY(cudaStreamAttachMemAsync(stream, device));
  TRY(cudaMemAdvise(managed, 64, cudaMemAdviseSetPreferredLocation, gpu));
  TRY(cudaMemAdvise(managed, 64, cudaMemAdviseSetPreferredLocation, other_gpu));
  TRY(cudaMemAdvise(managed, 64, cudaMemAdviseSetReadMostly, {}));
  TRY(cudaMemAdvise(managed, 64, cudaMemoryAdvise(99), gpu));
  TRY(cudaMemAdvise(managed, 0, cudaMemAdviseSetReadMostly, gpu));
  TRY(cudaMemAdvise(device, 64, cudaMemAdviseSetReadMostly, gpu));
  TRY(cudaMemPrefetchAsync(managed, 64, gpu, 0, stream));
  TRY(cudaMemPrefetchAsync(managed, 64, host, 0, stream));
  TRY(cudaMemPrefetchAsync(managed, 64, other_gpu, 0, stream));
  TRY(cudaMemPrefetchAsync(managed, 64, {}, 0, stream));
  TRY(cudaMemPrefetchAsync(managed, 64, gpu, 1, stream));
  TRY(cudaMemPrefetchAsync(managed, 0, gpu, 0, stream));
  TRY(cudaMemPrefetchAsync(managed, 1 << 24, gpu, 0, stream));
  TRY(cudaMemPrefetchAsync(device, 64, gpu, 0, stream));
  OK(cudaDeviceSynchronize());
  TRY(cudaFreeHost(managed));
  TRY(cudaFree(managed));
  TRY(cuMemAllocManaged(&memory, 0, CU_MEM_ATTACH_GLOBAL));
  TRY(cuMemAllocManaged(&memory, 64, CU_MEM_ATTACH_GLOBAL));
  TRY(cuMemAdvise(memory, 64, CU_MEM_ADVISE_SET_ACCESSED_BY, {CU_MEM_LOCATION_TYPE_DEVICE, 0}));
  TRY(cuMemPrefetchAsync(memory, 64, {CU_MEM_LOCATION_TYPE_DEVICE, 0}, 0, stream));
  TRY(cuStreamAttachMemAsync(stream, memory, 0, CU_MEM_ATTACH_SINGLE));
}

void describe(const char* what, const void* pointer) {
  std::cout << what << std::endl;
  cudaPointerAttributes attributes{};
  OK(cudaPointerGetAttributes(&attributes, pointer));
  SEE(attributes.type);
  SEE(attributes.device);
  SEE(attributes.devicePointer == pointer);
  SEE(attributes.hostPointer == pointer);
  for (CUpointer_attribute name :
       {CU_POINTER_ATTRIBUTE_CONTEXT, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_DEVICE_POINTER,
        CU_POINTER_ATTRIBUTE_HOST_POINTER, CU_POINTER_ATTRIBUTE_SYNC_MEMOPS, CU_POINTER_ATTRIBUTE_BUFFER_ID,
        CU_POINTER_ATTRIBUTE_IS_MANAGED, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
        CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE, CU_POINTER_ATTRIBUTE_MAPPED,
        CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE}) {
    uint64_t alone = 0;
    uint64_t listed = 0;
    void* place = &listed;
    const CUresult result = cuPointerGetAttribute(&alone, name, address(pointer));
    OK(cuPointerGetAttributes(1, &name, &place, address(pointer)));
    std::cout << "  attribute " << name << ": " << result << ", " << (listed != 0) << std::endl;
  }
}

PART(pointers) {
  void* pointer = nullptr;
  size_t bytes = 0;
  describe("device", zeros() + 1);
  describe("pageable", pageable);
  describe("null", nullptr);
  OK(cudaMallocHost(&pointer, 64));
  describe("pinned", pointer);
  OK(cudaMallocManaged(&pointer, 64));
  describe("managed", pointer);
  OK(cudaFree(pointer));
  describe("freed", pointer);
  OK(cudaMallocAsync(&pointer, 64, nullptr));
  describe("pooled", pointer);
  TRY(cudaGetSymbolAddress(&pointer, table));
  describe("variable", pointer);
  TRY(cudaFree(pointer));
  TRY(cudaGetSymbolSize(&bytes, table));
  SEE(bytes);
  TRY(cudaGetSymbolSize(&bytes, shared_value));
  SEE(bytes);
  TRY(cudaGetSymbolAddress(&pointer, pageable));
  TRY(cudaGetSymbolSize(&bytes, pageable));
  TRY(cudaGetSymbolAddress(&pointer, static_cast<const void*>(nullptr)));
  TRY(cudaPointerGetAttributes(nullptr, pointer));
  TRY(cuPointerGetAttribute(&bytes, CUpointer_attribute(0), address(zeros())));
}
