// Device, managed and pinned memory, and what a pointer points to.
#include "runtime/capture.h"
#include "runtime/memory.h"
#include "runtime/operation.h"
#include "runtime/properties.h"
#include "runtime/runtime.h"
#include "support/numbers.h"

using namespace coalcheck::runtime;

namespace {

using Kind = Allocation::Kind;
using Home = coalcheck::launch::Buffer::Home;

CUdeviceptr allocate_in_context(Kind kind, size_t size_bytes, unsigned flags = 0,
                                void* registered = nullptr) {
  Context& context = current_context();
  forbid_unsafe_call();
  require(size_bytes != 0);
  Allocation& allocation = allocate(kind, size_bytes, registered);
  allocation.context = &context;
  allocation.flags = flags;
  return allocation.address;
}

// It waits for all work, unless the memory came from a pool.
void free_one_of(CUdeviceptr address, std::initializer_list<Kind> kinds) {
  Context& context = current_context();
  forbid_unsafe_call();
  if (address == 0) return;
  const Allocation* found = allocation_over(address);
  require(found != nullptr && found->address == address && found->is_taken() &&
          std::ranges::count(kinds, found->kind) != 0);
  const std::shared_ptr<Allocation> allocation = allocation_from(address).shared_from_this();
  if (allocation->kind != Kind::pooled) synchronize(context, context.pending());
  allocation->free();
}

void require_managed(CUdeviceptr address, size_t size_bytes) {
  bytes_at(address, size_bytes, true);
  require(size_bytes != 0 && locate(address).buffer->home == Home::managed);
}

template <class T>
void store(void* data, T value) {
  at(static_cast<T*>(data)) = value;
}

// For memory that CUDA doesn't know, it gives zeros and returns false.
bool describe(CUdeviceptr address, CUpointer_attribute attribute, void* data) {
  const auto [buffer, simulated_start, offset_bytes] = locate(address);
  const Allocation* allocation = allocation_over(address);
  const bool is_known = buffer != nullptr && (allocation == nullptr || allocation->is_taken());
  const auto give = [&]<class T>(T value) { store(data, is_known ? value : T{}); };
  const Home home = is_known ? buffer->home : Home::device;
  require(attribute >= CU_POINTER_ATTRIBUTE_CONTEXT);
  switch (attribute) {
    case CU_POINTER_ATTRIBUTE_CONTEXT:
      give(allocation != nullptr ? allocation->context : &primary_context());
      break;
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
      give(home == Home::pinned_host ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE);
      break;
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER: give(address); break;
    case CU_POINTER_ATTRIBUTE_HOST_POINTER:
      store(data, !is_known || home != Home::device ? address : 0);
      return is_known && home != Home::device;
    case CU_POINTER_ATTRIBUTE_BUFFER_ID:
      give(allocation != nullptr ? allocation->id : simulated_start);
      break;
    case CU_POINTER_ATTRIBUTE_SYNC_MEMOPS:
    case CU_POINTER_ATTRIBUTE_IS_MANAGED: give(home == Home::managed ? 1 : 0); break;
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL: store(data, is_known ? 0 : CU_DEVICE_INVALID); break;
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR: give(address - offset_bytes); break;
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE: give(is_known ? buffer->size_bytes.value_or(0) : 0); break;
    case CU_POINTER_ATTRIBUTE_MAPPED: give(1); break;
    case CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE:
      give(allocation != nullptr ? allocation->pool.get() : nullptr);
      break;
    case CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE:
    case CU_POINTER_ATTRIBUTE_IS_GPU_DIRECT_RDMA_CAPABLE: give(0); break;
    default: refuse_call("cuPointerGetAttribute for this attribute");
  }
  return is_known;
}

}  // namespace

extern "C" {

CUresult cuMemAlloc(CUdeviceptr* address, size_t size_bytes) {
  return call([&] { at(address) = allocate_in_context(Kind::device, size_bytes); });
}

CUresult cuMemAllocPitch(CUdeviceptr* address, size_t* pitch_bytes, size_t width_bytes, size_t height,
                         unsigned element_bytes) {
  return call([&] {
    constexpr size_t kPitchStepBytes = 512;
    require(element_bytes == 4 || element_bytes == 8 || element_bytes == 16);
    at(pitch_bytes) = coalcheck::round_up(width_bytes, kPitchStepBytes);
    size_t size_bytes = 0;
    check(cuMemAlloc(address,
                     __builtin_mul_overflow(*pitch_bytes, height, &size_bytes) ? SIZE_MAX : size_bytes));
  });
}

CUresult cuMemAllocManaged(CUdeviceptr* address, size_t size_bytes, unsigned flags) {
  return call([&] {
    require(flags == CU_MEM_ATTACH_GLOBAL || flags == CU_MEM_ATTACH_HOST);
    at(address) = allocate_in_context(Kind::managed, size_bytes);
  });
}

CUresult cuMemHostAlloc(void** pointer, size_t size_bytes, unsigned flags) {
  return call([&] {
    require(flags < 2 * CU_MEMHOSTALLOC_WRITECOMBINED);
    at(pointer) = size_bytes != 0
                      ? reinterpret_cast<void*>(allocate_in_context(Kind::pinned, size_bytes, flags))
                      : nullptr;
  });
}
CUresult cuMemAllocHost(void** pointer, size_t size_bytes) { return cuMemHostAlloc(pointer, size_bytes, 0); }

CUresult cuMemHostRegister(void* pointer, size_t size_bytes, unsigned flags) {
  return call([&] {
    require(pointer != nullptr && size_bytes != 0 && flags < 2 * CU_MEMHOSTREGISTER_READ_ONLY);
    if (const Allocation* known = allocation_over(address_of(pointer), size_bytes)) {
      throw Failure{known->kind == Kind::registered ? CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED
                                                    : CUDA_ERROR_INVALID_VALUE};
    }
    allocate_in_context(Kind::registered, size_bytes, flags, pointer);
  });
}

CUresult cuMemFree(CUdeviceptr address) {
  return call([&] { free_one_of(address, {Kind::device, Kind::managed, Kind::pooled}); });
}
CUresult cuMemFreeHost(void* pointer) {
  return call([&] { free_one_of(address_of(pointer), {Kind::pinned}); });
}
CUresult cuMemHostUnregister(void* pointer) {
  return call([&] {
    require(pointer != nullptr);
    require(allocation_over(address_of(pointer)) != nullptr, CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED);
    free_one_of(address_of(pointer), {Kind::registered});
  });
}

CUresult cuMemHostGetDevicePointer(CUdeviceptr* address, void* pointer, unsigned flags) {
  return call([&] {
    const coalcheck::launch::Buffer* buffer = locate(address_of(pointer)).buffer;
    require(flags == 0 && buffer != nullptr && buffer->home != Home::device);
    at(address) = address_of(pointer);
  });
}

CUresult cuMemHostGetFlags(unsigned* flags, void* pointer) {
  return call([&] {
    const Allocation& allocation = at(allocation_over(address_of(pointer)));
    require(allocation.kind >= Kind::pinned);
    at(flags) = allocation.flags | CU_MEMHOSTALLOC_DEVICEMAP;
  });
}

CUresult cuMemGetInfo(size_t* free, size_t* total) {
  return call([&] {
    current_context();
    set_if_wanted(free, free_bytes());
    set_if_wanted(total, memory_bytes(the_gpu()));
  });
}

CUresult cuMemGetAddressRange(CUdeviceptr* start, size_t* size_bytes, CUdeviceptr address) {
  return call([&] {
    const auto location = locate(address);
    require(location.buffer != nullptr, CUDA_ERROR_NOT_FOUND);
    set_if_wanted(start, address - location.offset_bytes);
    set_if_wanted(size_bytes, location.buffer->size_bytes.value_or(0));
  });
}

CUresult cuPointerGetAttribute(void* data, CUpointer_attribute attribute, CUdeviceptr address) {
  return query([&] { require(describe(address, attribute, data)); });
}

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute* attributes, void** data,
                                CUdeviceptr address) {
  return query([&] {
    require(attributes != nullptr && data != nullptr);
    for (unsigned index = 0; index < count; ++index) describe(address, attributes[index], data[index]);
  });
}

// Managed memory is in one place here, so hints about where to keep it change nothing.
CUresult cuMemAdvise_v2(CUdeviceptr address, size_t size_bytes, CUmem_advise advice, CUmemLocation location) {
  return call([&] {
    require(advice >= CU_MEM_ADVISE_SET_READ_MOSTLY && advice <= CU_MEM_ADVISE_UNSET_ACCESSED_BY);
    check_location(location, CUDA_ERROR_INVALID_VALUE);
    require_managed(address, size_bytes);
  });
}

CUresult cuMemPrefetchAsync_v2(CUdeviceptr address, size_t size_bytes, CUmemLocation location, unsigned flags,
                               CUstream stream) {
  return call([&] {
    require(flags == 0);
    check_location(location);
    uncaptured_stream(stream);
    require_managed(address, size_bytes);
  });
}

CUresult cuStreamAttachMemAsync(CUstream handle, CUdeviceptr address, size_t size_bytes, unsigned flags) {
  return call([&] {
    const Stream& stream = uncaptured_stream(handle);
    require(flags == CU_MEM_ATTACH_GLOBAL || flags == CU_MEM_ATTACH_HOST ||
            (flags == CU_MEM_ATTACH_SINGLE && !stream.is_legacy()));
    require_managed(address, 1);
    require(size_bytes == 0 || size_bytes == locate(address).buffer->size_bytes);
  });
}

}  // extern "C"
