// Copies and fills.
#include "runtime/copies.h"

#include "runtime/arrays.h"
#include "runtime/capture.h"
#include "runtime/runtime.h"

using namespace coalcheck::runtime;

namespace {

Side host(const void* pointer) { return {CU_MEMORYTYPE_HOST, address_of(pointer)}; }
Side device(CUdeviceptr address) { return {CU_MEMORYTYPE_DEVICE, address}; }
Side anywhere(CUdeviceptr address) { return {CU_MEMORYTYPE_UNIFIED, address}; }
Side array(CUarray handle, size_t offset_bytes) {
  return {.type = CU_MEMORYTYPE_ARRAY, .address = address_of(handle), .x_bytes = offset_bytes};
}

CUresult copy_now(const Side& to, const Side& from, size_t size_bytes) {
  return call([&] { issue_copy(nullptr, copy_between(to, from, size_bytes), Waits::yes); });
}

CUresult copy_later(const Side& to, const Side& from, size_t size_bytes, CUstream stream) {
  return call([&] { issue_copy(stream, copy_between(to, from, size_bytes), Waits::no); });
}

CUDA_MEMCPY3D in_one_plane(const CUDA_MEMCPY2D& copy) {
  return {copy.srcXInBytes,
          copy.srcY,
          0,
          0,
          copy.srcMemoryType,
          copy.srcHost,
          copy.srcDevice,
          copy.srcArray,
          nullptr,
          copy.srcPitch,
          0,
          copy.dstXInBytes,
          copy.dstY,
          0,
          0,
          copy.dstMemoryType,
          copy.dstHost,
          copy.dstDevice,
          copy.dstArray,
          nullptr,
          copy.dstPitch,
          0,
          copy.WidthInBytes,
          copy.Height,
          1};
}

template <class Element>
CUresult fill(CUdeviceptr address, size_t pitch_bytes, Element value, size_t width, size_t height,
              CUstream stream) {
  return call([&] {
    const CUDA_MEMSET_NODE_PARAMS params{address, pitch_bytes, value, sizeof value, width, height};
    if (width * height != 0) issue(stream_of(stream), operation_of(node_params(params)));
  });
}

// Unlike the others, this waits if the host can see the memory.
template <class Element>
CUresult fill_now(CUdeviceptr address, size_t pitch_bytes, Element value, size_t width, size_t height) {
  return call([&] {
    check(fill(address, pitch_bytes, value, width, height, nullptr));
    const Allocation* allocation = allocation_over(address);
    if (allocation != nullptr && !allocation->is_on_device()) {
      the_runtime().queue.wait({stream_of(nullptr).last});
    }
  });
}

}  // namespace

extern "C" {

CUresult cuMemcpy(CUdeviceptr to, CUdeviceptr from, size_t bytes) {
  return copy_now(anywhere(to), anywhere(from), bytes);
}
CUresult cuMemcpyHtoD(CUdeviceptr to, const void* from, size_t bytes) {
  return copy_now(device(to), host(from), bytes);
}
CUresult cuMemcpyDtoH(void* to, CUdeviceptr from, size_t bytes) {
  return copy_now(host(to), device(from), bytes);
}
CUresult cuMemcpyDtoD(CUdeviceptr to, CUdeviceptr from, size_t bytes) {
  return copy_now(device(to), device(from), bytes);
}
CUresult cuMemcpyHtoA(CUarray to, size_t offset, const void* from, size_t bytes) {
  return copy_now(array(to, offset), host(from), bytes);
}
CUresult cuMemcpyAtoH(void* to, CUarray from, size_t offset, size_t bytes) {
  return copy_now(host(to), array(from, offset), bytes);
}
CUresult cuMemcpyDtoA(CUarray to, size_t offset, CUdeviceptr from, size_t bytes) {
  return copy_now(array(to, offset), device(from), bytes);
}
CUresult cuMemcpyAtoD(CUdeviceptr to, CUarray from, size_t offset, size_t bytes) {
  return copy_now(device(to), array(from, offset), bytes);
}
CUresult cuMemcpyPeer(CUdeviceptr to, CUcontext /*its_context*/, CUdeviceptr from,
                      CUcontext /*other_context*/, size_t bytes) {
  return cuMemcpyDtoD(to, from, bytes);
}

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return copy_later(anywhere(to), anywhere(from), bytes, stream);
}
CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, size_t bytes, CUstream stream) {
  return copy_later(device(to), host(from), bytes, stream);
}
CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return copy_later(host(to), device(from), bytes, stream);
}
CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return copy_later(device(to), device(from), bytes, stream);
}
CUresult cuMemcpyPeerAsync(CUdeviceptr to, CUcontext /*its_context*/, CUdeviceptr from,
                           CUcontext /*other_context*/, size_t bytes, CUstream stream) {
  return cuMemcpyDtoDAsync(to, from, bytes, stream);
}

CUresult cuMemcpy2D(const CUDA_MEMCPY2D* copy) {
  return call([&] { issue_copy(nullptr, in_one_plane(at(copy)), Waits::yes); });
}
CUresult cuMemcpy2DUnaligned(const CUDA_MEMCPY2D* copy) { return cuMemcpy2D(copy); }
CUresult cuMemcpy2DAsync(const CUDA_MEMCPY2D* copy, CUstream stream) {
  return call([&] { issue_copy(stream, in_one_plane(at(copy)), Waits::no); });
}
CUresult cuMemcpy3D(const CUDA_MEMCPY3D* copy) {
  return call([&] { issue_copy(nullptr, at(copy), Waits::yes); });
}
CUresult cuMemcpy3DAsync(const CUDA_MEMCPY3D* copy, CUstream stream) {
  return call([&] { issue_copy(stream, at(copy), Waits::no); });
}

#if CUDA_VERSION >= 13000
CUresult cuMemcpyBatchAsync(CUdeviceptr* targets, CUdeviceptr* sources, size_t* sizes_bytes, size_t count,
                            CUmemcpyAttributes* attributes, size_t* firsts, size_t attribute_count,
                            CUstream handle) {
  return call([&] {
    require(!uncaptured_stream(handle).is_legacy() && targets != nullptr && sources != nullptr &&
            sizes_bytes != nullptr && attributes != nullptr);
    require(attribute_count != 0 && at(firsts) == 0 && firsts[attribute_count - 1] < count &&
            std::adjacent_find(firsts, firsts + attribute_count, std::greater_equal()) ==
                firsts + attribute_count);
    for (const CUmemcpyAttributes& each : std::span(attributes, attribute_count)) {
      require(each.srcAccessOrder != CU_MEMCPY_SRC_ACCESS_ORDER_INVALID);
    }
    std::vector<CUDA_MEMCPY3D> copies;
    for (size_t index = 0; index < count; ++index) {
      // If one is wrong, none runs.
      operation_of(node_params(copies.emplace_back(
          copy_between(anywhere(targets[index]), anywhere(sources[index]), sizes_bytes[index]))));
    }
    for (const CUDA_MEMCPY3D& copy : copies) issue_copy(handle, copy, Waits::no);
  });
}
#endif

CUresult cuMemsetD8(CUdeviceptr to, unsigned char value, size_t count) {
  return fill_now(to, 0, value, count, 1);
}
CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t count, CUstream stream) {
  return fill(to, 0, value, count, 1, stream);
}
CUresult cuMemsetD2D8(CUdeviceptr to, size_t pitch, unsigned char value, size_t width, size_t height) {
  return fill_now(to, pitch, value, width, height);
}
CUresult cuMemsetD2D8Async(CUdeviceptr to, size_t pitch, unsigned char value, size_t width, size_t height,
                           CUstream stream) {
  return fill(to, pitch, value, width, height, stream);
}

CUresult cuMemsetD16(CUdeviceptr to, unsigned short value, size_t count) {
  return fill_now(to, 0, value, count, 1);
}
CUresult cuMemsetD16Async(CUdeviceptr to, unsigned short value, size_t count, CUstream stream) {
  return fill(to, 0, value, count, 1, stream);
}
CUresult cuMemsetD2D16(CUdeviceptr to, size_t pitch, unsigned short value, size_t width, size_t height) {
  return fill_now(to, pitch, value, width, height);
}
CUresult cuMemsetD2D16Async(CUdeviceptr to, size_t pitch, unsigned short value, size_t width, size_t height,
                            CUstream stream) {
  return fill(to, pitch, value, width, height, stream);
}

CUresult cuMemsetD32(CUdeviceptr to, unsigned value, size_t count) {
  return fill_now(to, 0, value, count, 1);
}
CUresult cuMemsetD32Async(CUdeviceptr to, unsigned value, size_t count, CUstream stream) {
  return fill(to, 0, value, count, 1, stream);
}
CUresult cuMemsetD2D32(CUdeviceptr to, size_t pitch, unsigned value, size_t width, size_t height) {
  return fill_now(to, pitch, value, width, height);
}
CUresult cuMemsetD2D32Async(CUdeviceptr to, size_t pitch, unsigned value, size_t width, size_t height,
                            CUstream stream) {
  return fill(to, pitch, value, width, height, stream);
}

}  // extern "C"
