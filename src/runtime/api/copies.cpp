#include "runtime/api/copies.h"

#include "runtime/api/forward.h"
#include "runtime/api/registry.h"
#include "runtime/arrays.h"

using namespace coalcheck::runtime;

namespace {

// What each cudaMemcpyKind copies to, and from.
constexpr std::array<std::pair<CUmemorytype, CUmemorytype>, 5> kTypes = {
    {{CU_MEMORYTYPE_HOST, CU_MEMORYTYPE_HOST},
     {CU_MEMORYTYPE_DEVICE, CU_MEMORYTYPE_HOST},
     {CU_MEMORYTYPE_HOST, CU_MEMORYTYPE_DEVICE},
     {CU_MEMORYTYPE_DEVICE, CU_MEMORYTYPE_DEVICE},
     {CU_MEMORYTYPE_UNIFIED, CU_MEMORYTYPE_UNIFIED}}};

// Its type is left to the copy's kind.
Side memory(const void* pointer, size_t pitch_bytes = 0) {
  return {.address = address_of(pointer), .pitch_bytes = pitch_bytes};
}

Side array(cudaArray_const_t handle, size_t x_bytes, size_t y) {
  return {.type = CU_MEMORYTYPE_ARRAY, .address = address_of(handle), .x_bytes = x_bytes, .y = y};
}

const coalcheck::simulate::Image& image_of(CUdeviceptr handle) {
  return checked(reinterpret_cast<CUarray>(handle)).image;
}

// For a copy whose bytes run on from the end of one row to the start of the next.
Side bytes_of(cudaArray_const_t handle, size_t x_bytes, size_t y) {
  const coalcheck::simulate::Image& image = image_of(address_of(handle));
  require(x_bytes <= image.pitch_bytes && y < image.sizes[1]);
  return {CU_MEMORYTYPE_DEVICE, image.address + y * image.pitch_bytes + x_bytes};
}

CUDA_MEMCPY3D copy_of(Side to, Side from, cudaExtent extent, cudaMemcpyKind kind) {
  if (extent.width * extent.height * extent.depth == 0) return {};
  require(static_cast<size_t>(kind) < kTypes.size(), cudaErrorInvalidMemcpyDirection);
  for (const auto& [side, type] :
       {std::pair(&to, kTypes.at(kind).first), std::pair(&from, kTypes.at(kind).second)}) {
    const bool is_on_device = side->type != CUmemorytype{};
    require(!is_on_device || type != CU_MEMORYTYPE_HOST, cudaErrorInvalidMemcpyDirection);
    require(is_on_device || extent.height * extent.depth <= 1 || extent.width <= side->pitch_bytes,
            cudaErrorInvalidPitchValue);
    require(is_on_device || extent.depth == 1 || extent.height <= side->rows, cudaErrorInvalidPitchValue);
    if (side->type == CU_MEMORYTYPE_ARRAY) image_of(side->address);
    if (!is_on_device) side->type = type;
  }
  return copy_between(to, from, extent.width, extent.height, extent.depth);
}

// The bytes that one step along a row counts for: a texel if there is an array.
size_t unit_of(const Side& side) {
  return side.type == CU_MEMORYTYPE_ARRAY ? image_of(side.address).format.bytes() : 1;
}

// Without a stream, it is the blocking form.
cudaError_t copy(std::optional<cudaStream_t> stream, const std::function<CUDA_MEMCPY3D()>& describe) {
  return with_context([&] {
    const CUDA_MEMCPY3D described = describe();
    check(stream ? cuMemcpy3DAsync(&described, *stream) : cuMemcpy3D(&described));
  });
}

cudaError_t copy_rows(Side to, Side from, size_t width_bytes, size_t height, cudaMemcpyKind kind,
                      std::optional<cudaStream_t> stream = {}) {
  return copy(stream, [&] { return copy_of(to, from, {width_bytes, height, 1}, kind); });
}

cudaError_t copy_between_gpus(void* to, const void* from, size_t size_bytes, int devices,
                              std::optional<cudaStream_t> stream) {
  return copy(stream, [&] {
    check(on_device(devices, [] {}));
    return linear_copy(to, from, size_bytes, cudaMemcpyDeviceToDevice);
  });
}

cudaError_t fill_planes(cudaPitchedPtr volume, cudaExtent extent,
                        const std::function<cudaError_t(void*)>& fill) {
  cudaError_t error = with_context([&] { require(extent.depth <= 1 || extent.height <= volume.ysize); });
  for (size_t plane = 0; plane < extent.depth && error == cudaSuccess; ++plane) {
    error = fill(static_cast<std::byte*>(volume.ptr) + plane * volume.pitch * volume.ysize);
  }
  return error;
}

}  // namespace

namespace coalcheck::runtime {

CUDA_MEMCPY3D linear_copy(void* to, const void* from, size_t size_bytes, cudaMemcpyKind kind) {
  return copy_of(memory(to), memory(from), {size_bytes, 1, 1}, kind);
}

CUDA_MEMCPY3D copy_to_symbol(const void* symbol, const void* from, size_t size_bytes, size_t offset,
                             cudaMemcpyKind kind) {
  return copy_of({CU_MEMORYTYPE_DEVICE, symbol_address(symbol) + offset}, memory(from), {size_bytes, 1, 1},
                 kind);
}

CUDA_MEMCPY3D copy_from_symbol(void* to, const void* symbol, size_t size_bytes, size_t offset,
                               cudaMemcpyKind kind) {
  return copy_of(memory(to), {CU_MEMORYTYPE_DEVICE, symbol_address(symbol) + offset}, {size_bytes, 1, 1},
                 kind);
}

CUDA_MEMCPY3D for_driver(const cudaMemcpy3DParms& copy) {
  const auto side_of = [](cudaArray_t handle, cudaPos start, cudaPitchedPtr rows) {
    require(handle == nullptr || (rows.ptr == nullptr && start.x <= kMostTexels));
    Side side = handle != nullptr ? array(handle, 0, 0) : memory(rows.ptr, rows.pitch);
    return Side{side.type, side.address, side.pitch_bytes, rows.ysize, start.x * unit_of(side),
                start.y,   start.z};
  };
  const Side to = side_of(copy.dstArray, copy.dstPos, copy.dstPtr);
  const Side from = side_of(copy.srcArray, copy.srcPos, copy.srcPtr);
  require(to.type != CU_MEMORYTYPE_ARRAY || from.type != CU_MEMORYTYPE_ARRAY || unit_of(to) == unit_of(from));
  const size_t unit_bytes = std::max(unit_of(to), unit_of(from));
  require(unit_bytes == 1 || copy.extent.width <= kMostTexels);
  return copy_of(to, from, {copy.extent.width * unit_bytes, copy.extent.height, copy.extent.depth},
                 copy.kind);
}

cudaMemcpy3DParms for_runtime(const CUDA_MEMCPY3D& copy) {
  const Side to = target_of(copy);
  const Side from = source_of(copy);
  const auto type_of = [](const Side& side) {
    return side.type == CU_MEMORYTYPE_ARRAY ? CU_MEMORYTYPE_DEVICE : side.type;
  };
  const auto kind = std::ranges::find(kTypes, std::pair(type_of(to), type_of(from))) - kTypes.begin();
  cudaMemcpy3DParms result{
      .extent = {copy.WidthInBytes / std::max(unit_of(to), unit_of(from)), copy.Height, copy.Depth},
      .kind = std::min(static_cast<cudaMemcpyKind>(kind), cudaMemcpyDefault)};
  const auto fill = [&](const Side& side, cudaArray_t& handle, cudaPos& start, cudaPitchedPtr& rows) {
    start = {side.x_bytes / unit_of(side), side.y, side.z};
    if (side.type == CU_MEMORYTYPE_ARRAY) return void(handle = reinterpret_cast<cudaArray_t>(side.address));
    rows = {reinterpret_cast<void*>(side.address), side.pitch_bytes, result.extent.width, side.rows};
  };
  fill(to, result.dstArray, result.dstPos, result.dstPtr);
  fill(from, result.srcArray, result.srcPos, result.srcPtr);
  return result;
}

}  // namespace coalcheck::runtime

cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
  return copy_rows(memory(to), memory(from), bytes, 1, kind);
}
cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  return copy_rows(memory(to), memory(from), bytes, 1, kind, stream);
}

cudaError_t cudaMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
                         size_t height, cudaMemcpyKind kind) {
  return copy_rows(memory(to, to_pitch), memory(from, from_pitch), width, height, kind);
}
cudaError_t cudaMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
                              size_t height, cudaMemcpyKind kind, cudaStream_t stream) {
  return copy_rows(memory(to, to_pitch), memory(from, from_pitch), width, height, kind, stream);
}

cudaError_t cudaMemcpy3D(const cudaMemcpy3DParms* params) {
  return copy({}, [&] { return for_driver(at(params)); });
}
cudaError_t cudaMemcpy3DAsync(const cudaMemcpy3DParms* params, cudaStream_t stream) {
  return copy(stream, [&] { return for_driver(at(params)); });
}

cudaError_t cudaMemcpyPeer(void* to, int to_device, const void* from, int from_device, size_t bytes) {
  return copy_between_gpus(to, from, bytes, to_device | from_device, {});
}
cudaError_t cudaMemcpyPeerAsync(void* to, int to_device, const void* from, int from_device, size_t bytes,
                                cudaStream_t stream) {
  return copy_between_gpus(to, from, bytes, to_device | from_device, stream);
}

cudaError_t cudaMemcpyToSymbol(const void* symbol, const void* from, size_t bytes, size_t offset,
                               cudaMemcpyKind kind) {
  return copy({}, [&] { return copy_to_symbol(symbol, from, bytes, offset, kind); });
}
cudaError_t cudaMemcpyToSymbolAsync(const void* symbol, const void* from, size_t bytes, size_t offset,
                                    cudaMemcpyKind kind, cudaStream_t stream) {
  return copy(stream, [&] { return copy_to_symbol(symbol, from, bytes, offset, kind); });
}

cudaError_t cudaMemcpyFromSymbol(void* to, const void* symbol, size_t bytes, size_t offset,
                                 cudaMemcpyKind kind) {
  return copy({}, [&] { return copy_from_symbol(to, symbol, bytes, offset, kind); });
}
cudaError_t cudaMemcpyFromSymbolAsync(void* to, const void* symbol, size_t bytes, size_t offset,
                                      cudaMemcpyKind kind, cudaStream_t stream) {
  return copy(stream, [&] { return copy_from_symbol(to, symbol, bytes, offset, kind); });
}

cudaError_t cudaMemcpy2DToArray(cudaArray_t to, size_t x, size_t y, const void* from, size_t pitch,
                                size_t width, size_t height, cudaMemcpyKind kind) {
  return copy_rows(array(to, x, y), memory(from, pitch), width, height, kind);
}
cudaError_t cudaMemcpy2DToArrayAsync(cudaArray_t to, size_t x, size_t y, const void* from, size_t pitch,
                                     size_t width, size_t height, cudaMemcpyKind kind, cudaStream_t stream) {
  return copy_rows(array(to, x, y), memory(from, pitch), width, height, kind, stream);
}

cudaError_t cudaMemcpy2DFromArray(void* to, size_t pitch, cudaArray_const_t from, size_t x, size_t y,
                                  size_t width, size_t height, cudaMemcpyKind kind) {
  return copy_rows(memory(to, pitch), array(from, x, y), width, height, kind);
}
cudaError_t cudaMemcpy2DFromArrayAsync(void* to, size_t pitch, cudaArray_const_t from, size_t x, size_t y,
                                       size_t width, size_t height, cudaMemcpyKind kind,
                                       cudaStream_t stream) {
  return copy_rows(memory(to, pitch), array(from, x, y), width, height, kind, stream);
}

cudaError_t cudaMemcpy2DArrayToArray(cudaArray_t to, size_t to_x, size_t to_y, cudaArray_const_t from,
                                     size_t from_x, size_t from_y, size_t width, size_t height,
                                     cudaMemcpyKind kind) {
  return copy_rows(array(to, to_x, to_y), array(from, from_x, from_y), width, height, kind);
}

cudaError_t cudaMemcpyToArray(cudaArray_t to, size_t x, size_t y, const void* from, size_t bytes,
                              cudaMemcpyKind kind) {
  return copy({}, [&] { return copy_of(bytes_of(to, x, y), memory(from), {bytes, 1, 1}, kind); });
}
cudaError_t cudaMemcpyToArrayAsync(cudaArray_t to, size_t x, size_t y, const void* from, size_t bytes,
                                   cudaMemcpyKind kind, cudaStream_t stream) {
  return copy(stream, [&] { return copy_of(bytes_of(to, x, y), memory(from), {bytes, 1, 1}, kind); });
}

cudaError_t cudaMemcpyFromArray(void* to, cudaArray_const_t from, size_t x, size_t y, size_t bytes,
                                cudaMemcpyKind kind) {
  return copy({}, [&] { return copy_of(memory(to), bytes_of(from, x, y), {bytes, 1, 1}, kind); });
}
cudaError_t cudaMemcpyFromArrayAsync(void* to, cudaArray_const_t from, size_t x, size_t y, size_t bytes,
                                     cudaMemcpyKind kind, cudaStream_t stream) {
  return copy(stream, [&] { return copy_of(memory(to), bytes_of(from, x, y), {bytes, 1, 1}, kind); });
}

cudaError_t cudaMemcpyArrayToArray(cudaArray_t to, size_t to_x, size_t to_y, cudaArray_const_t from,
                                   size_t from_x, size_t from_y, size_t bytes, cudaMemcpyKind kind) {
  return copy({}, [&] {
    return copy_of(bytes_of(to, to_x, to_y), bytes_of(from, from_x, from_y), {bytes, 1, 1}, kind);
  });
}

cudaError_t cudaMemset(void* to, int value, size_t bytes) {
  return forward(cuMemsetD8, to, static_cast<uint8_t>(value), bytes);
}
cudaError_t cudaMemsetAsync(void* to, int value, size_t bytes, cudaStream_t stream) {
  return forward(cuMemsetD8Async, to, static_cast<uint8_t>(value), bytes, stream);
}

cudaError_t cudaMemset2D(void* to, size_t pitch, int value, size_t width, size_t height) {
  return forward(cuMemsetD2D8, to, pitch, static_cast<uint8_t>(value), width, height);
}
cudaError_t cudaMemset2DAsync(void* to, size_t pitch, int value, size_t width, size_t height,
                              cudaStream_t stream) {
  return forward(cuMemsetD2D8Async, to, pitch, static_cast<uint8_t>(value), width, height, stream);
}

cudaError_t cudaMemset3D(cudaPitchedPtr to, int value, cudaExtent extent) {
  return fill_planes(to, extent, [&](void* plane) {
    return cudaMemset2D(plane, to.pitch, value, extent.width, extent.height);
  });
}
cudaError_t cudaMemset3DAsync(cudaPitchedPtr to, int value, cudaExtent extent, cudaStream_t stream) {
  return fill_planes(to, extent, [&](void* plane) {
    return cudaMemset2DAsync(plane, to.pitch, value, extent.width, extent.height, stream);
  });
}
