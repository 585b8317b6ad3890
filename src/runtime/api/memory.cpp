// The allocations that differ from the driver's, and what the runtime tells of pointers and variables.
#include "runtime/memory.h"

#include "runtime/api/forward.h"
#include "runtime/api/registry.h"

using namespace coalcheck::runtime;

namespace {

// The driver refuses a size of zero.
cudaError_t allocate_unless_empty(void** pointer, bool is_empty,
                                  const std::function<CUresult(CUdeviceptr*)>& allocate) {
  return with_context([&] {
    require(pointer != nullptr);
    CUdeviceptr address = 0;
    check(is_empty ? succeed() : allocate(&address));
    *pointer = reinterpret_cast<void*>(address);
  });
}

}  // namespace

cudaError_t cudaMalloc(void** pointer, size_t size_bytes) {
  return allocate_unless_empty(pointer, size_bytes == 0,
                               [&](CUdeviceptr* address) { return cuMemAlloc(address, size_bytes); });
}

cudaError_t cudaMallocManaged(void** pointer, size_t size_bytes, unsigned flags) {
  return allocate_unless_empty(pointer, size_bytes == 0, [&](CUdeviceptr* address) {
    return cuMemAllocManaged(address, size_bytes, flags);
  });
}

cudaError_t cudaMallocPitch(void** pointer, size_t* pitch_bytes, size_t width_bytes, size_t height) {
  set_if_wanted(pitch_bytes, 0);
  return allocate_unless_empty(pointer, width_bytes == 0 || height == 0, [&](CUdeviceptr* address) {
    return cuMemAllocPitch(address, pitch_bytes, width_bytes, height, 4);
  });
}

cudaError_t cudaMalloc3D(cudaPitchedPtr* volume, cudaExtent extent) {
  return with_context([&] {
    at(volume) = {.xsize = extent.width, .ysize = extent.height};
    check(static_cast<CUresult>(
        cudaMallocPitch(&volume->ptr, &volume->pitch, extent.width, extent.height * extent.depth)));
  });
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
  return with_context([&] {
    at(attributes) = {};
    unsigned type = 0;
    unsigned is_managed = 0;
    std::array names = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
                        CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, CU_POINTER_ATTRIBUTE_DEVICE_POINTER,
                        CU_POINTER_ATTRIBUTE_HOST_POINTER};
    std::array<void*, names.size()> values = {&type, &is_managed, &attributes->device,
                                              &attributes->devicePointer, &attributes->hostPointer};
    check(cuPointerGetAttributes(names.size(), names.data(), values.data(), address_of(pointer)));
    attributes->type = is_managed != 0 ? cudaMemoryTypeManaged : static_cast<cudaMemoryType>(type);
  });
}

cudaError_t cudaGetSymbolAddress(void** pointer, const void* symbol) {
  return with_context([&] { at(pointer) = reinterpret_cast<void*>(symbol_address(symbol)); });
}

cudaError_t cudaGetSymbolSize(size_t* size_bytes, const void* symbol) {
  return with_context([&] { check(cuMemGetAddressRange(nullptr, &at(size_bytes), symbol_address(symbol))); });
}
