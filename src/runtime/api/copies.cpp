// Copies and fills. Each is a case of the one in three dimensions.
#include <cstring>

#include "runtime/arrays.h"
#include "runtime/memory.h"
#include "runtime/streams.h"

using namespace coalcheck::runtime;

namespace {

// What PCIe 4.0 gives a GPU in practice.
constexpr double kHostBytesPerNs = 25;

// One side of a copy.
struct Rows {
  Rows(const cudaPitchedPtr& pointer, cudaPos start, cudaExtent extent, bool must_be_on_device)
      : row_bytes(pointer.pitch),
        plane_bytes(pointer.pitch * pointer.ysize),
        first(static_cast<std::byte*>(pointer.ptr) + offset(start.y, start.z) + start.x),
        span_bytes(offset(extent.height - 1, extent.depth - 1) + extent.width),
        on_device(must_be_on_device) {
    require(extent.width <= row_bytes || extent.height * extent.depth == 1, cudaErrorInvalidPitchValue);
  }

  size_t offset(size_t row, size_t plane) const { return row * row_bytes + plane * plane_bytes; }
  std::byte* bytes(Runtime& runtime) const { return bytes_at(runtime, first, span_bytes, on_device); }
  bool is_in_host_memory(Runtime& runtime) const {
    const coalcheck::launch::Buffer* buffer = locate(runtime, first).buffer;
    return buffer == nullptr || buffer->home == coalcheck::launch::Buffer::Home::pinned_host;
  }

  size_t row_bytes;
  size_t plane_bytes;
  std::byte* first;
  size_t span_bytes;
  bool on_device;
};

// Leaves pages that hold the value as they are, so that clearing a huge allocation takes no memory.
void fill_bytes(std::byte* bytes, size_t size_bytes, std::byte value) {
  constexpr size_t kPieceBytes = 4096;
  for (size_t done = 0; done < size_bytes; done += kPieceBytes) {
    std::byte* piece = bytes + done;
    const size_t length = std::min(kPieceBytes, size_bytes - done);
    if (*piece != value || std::memcmp(piece, piece + 1, length - 1) != 0) std::fill_n(piece, length, value);
  }
}

cudaError_t copy_on(cudaStream_t stream, const cudaMemcpy3DParms& copy) {
  return issue(stream, cudaGraphNodeTypeMemcpy, [&](Runtime& runtime) { return copy_work(runtime, copy); });
}

cudaError_t fill_on(cudaStream_t stream, void* to, size_t pitch, int value, size_t width, size_t height) {
  return issue(stream, cudaGraphNodeTypeMemset, [&](Runtime& runtime) {
    return fill_work(runtime, {to, pitch, static_cast<unsigned>(value), 1, width, height});
  });
}

}  // namespace

namespace coalcheck::runtime {

cudaMemcpy3DParms rows_copy(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                            size_t width_bytes, size_t height, cudaMemcpyKind kind) {
  return {.srcPtr = {const_cast<void*>(from), from_pitch},
          .dstPtr = {to, to_pitch},
          .extent = {width_bytes, height, 1},
          .kind = kind};
}

Work copy_work(Runtime& runtime, const cudaMemcpy3DParms& copy) {
  if (copy.srcArray != nullptr || copy.dstArray != nullptr) {
    return copy_work(runtime, without_arrays(runtime, copy));
  }
  const cudaExtent extent = copy.extent;
  const size_t size_bytes = extent.width * extent.height * extent.depth;
  require(static_cast<unsigned>(copy.kind) <= cudaMemcpyDefault, cudaErrorInvalidMemcpyDirection);
  if (size_bytes == 0) return [](Runtime&) {};
  const bool within = copy.kind == cudaMemcpyDeviceToDevice;
  const Rows to(copy.dstPtr, copy.dstPos, extent, within || copy.kind == cudaMemcpyHostToDevice);
  const Rows from(copy.srcPtr, copy.srcPos, extent, within || copy.kind == cudaMemcpyDeviceToHost);
  const timing::Speeds& speeds = runtime.session.gpu.speeds;
  const bool crosses = to.is_in_host_memory(runtime) || from.is_in_host_memory(runtime);
  const double ns = speeds.launch_ns + static_cast<double>(size_bytes) /
                                           (crosses ? kHostBytesPerNs : speeds.dram_copy_bytes_per_ns / 2);
  return [=](Runtime& later) {
    std::byte* target = to.bytes(later);
    const std::byte* source = from.bytes(later);
    for (size_t plane = 0; plane < extent.depth; ++plane) {
      for (size_t row = 0; row < extent.height; ++row) {
        std::memmove(target + to.offset(row, plane), source + from.offset(row, plane), extent.width);
        if (!later.read_backs) continue;
        later.read_backs->copied(to.first + to.offset(row, plane), from.first + from.offset(row, plane),
                                 {target + to.offset(row, plane), extent.width});
      }
    }
    later.now_ns += ns;
  };
}

Work fill_work(Runtime& runtime, const cudaMemsetParams& fill) {
  require(fill.elementSize == 1 || fill.elementSize == 2 || fill.elementSize == 4);
  const size_t width_bytes = fill.width * fill.elementSize;
  if (width_bytes * fill.height == 0) return [](Runtime&) {};
  const Rows to({fill.dst, fill.pitch}, {}, {width_bytes, fill.height, 1}, true);
  const timing::Speeds& speeds = runtime.session.gpu.speeds;
  const double ns =
      speeds.launch_ns + static_cast<double>(width_bytes * fill.height) / speeds.dram_write_bytes_per_ns;
  return [=](Runtime& later) {
    std::byte* target = to.bytes(later);
    for (size_t row = 0; row < fill.height; ++row, target += fill.pitch) {
      if (fill.elementSize == 1) fill_bytes(target, width_bytes, static_cast<std::byte>(fill.value));
      for (size_t at = 0; fill.elementSize > 1 && at < width_bytes; at += fill.elementSize) {
        std::memcpy(target + at, &fill.value, fill.elementSize);
      }
    }
    later.now_ns += ns;
  };
}

}  // namespace coalcheck::runtime

cudaError_t cudaMemcpy3DAsync(const cudaMemcpy3DParms* p, cudaStream_t stream) { return copy_on(stream, *p); }
cudaError_t cudaMemcpy3D(const cudaMemcpy3DParms* p) { return copy_on(nullptr, *p); }

cudaError_t cudaMemcpy2DAsync(void* dst, size_t dpitch, const void* src, size_t spitch, size_t width,
                              size_t height, cudaMemcpyKind kind, cudaStream_t stream) {
  return copy_on(stream, rows_copy(dst, dpitch, src, spitch, width, height, kind));
}
cudaError_t cudaMemcpy2D(void* dst, size_t dpitch, const void* src, size_t spitch, size_t width,
                         size_t height, cudaMemcpyKind kind) {
  return cudaMemcpy2DAsync(dst, dpitch, src, spitch, width, height, kind, nullptr);
}

cudaError_t cudaMemcpyAsync(void* dst, const void* src, size_t count, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  return cudaMemcpy2DAsync(dst, count, src, count, count, 1, kind, stream);
}
cudaError_t cudaMemcpy(void* dst, const void* src, size_t count, cudaMemcpyKind kind) {
  return cudaMemcpyAsync(dst, src, count, kind, nullptr);
}

cudaError_t cudaMemcpyPeerAsync(void* dst, int dstDevice, const void* src, int srcDevice, size_t count,
                                cudaStream_t stream) {
  const cudaError_t error = cudaSetDevice(dstDevice | srcDevice);
  return error != cudaSuccess ? error : cudaMemcpyAsync(dst, src, count, cudaMemcpyDeviceToDevice, stream);
}
cudaError_t cudaMemcpyPeer(void* dst, int dstDevice, const void* src, int srcDevice, size_t count) {
  return cudaMemcpyPeerAsync(dst, dstDevice, src, srcDevice, count, nullptr);
}

cudaError_t cudaMemcpyToSymbolAsync(const void* symbol, const void* src, size_t count, size_t offset,
                                    cudaMemcpyKind kind, cudaStream_t stream) {
  return issue(stream, cudaGraphNodeTypeMemcpy, [&](Runtime& runtime) {
    return copy_work(runtime,
                     rows_copy(symbol_address(runtime, symbol) + offset, count, src, count, count, 1, kind));
  });
}
cudaError_t cudaMemcpyToSymbol(const void* symbol, const void* src, size_t count, size_t offset,
                               cudaMemcpyKind kind) {
  return cudaMemcpyToSymbolAsync(symbol, src, count, offset, kind, nullptr);
}

cudaError_t cudaMemcpyFromSymbolAsync(void* dst, const void* symbol, size_t count, size_t offset,
                                      cudaMemcpyKind kind, cudaStream_t stream) {
  return issue(stream, cudaGraphNodeTypeMemcpy, [&](Runtime& runtime) {
    return copy_work(runtime,
                     rows_copy(dst, count, symbol_address(runtime, symbol) + offset, count, count, 1, kind));
  });
}
cudaError_t cudaMemcpyFromSymbol(void* dst, const void* symbol, size_t count, size_t offset,
                                 cudaMemcpyKind kind) {
  return cudaMemcpyFromSymbolAsync(dst, symbol, count, offset, kind, nullptr);
}

cudaError_t cudaMemset2DAsync(void* devPtr, size_t pitch, int value, size_t width, size_t height,
                              cudaStream_t stream) {
  return fill_on(stream, devPtr, pitch, value, width, height);
}
cudaError_t cudaMemset2D(void* devPtr, size_t pitch, int value, size_t width, size_t height) {
  return fill_on(nullptr, devPtr, pitch, value, width, height);
}
cudaError_t cudaMemsetAsync(void* devPtr, int value, size_t count, cudaStream_t stream) {
  return fill_on(stream, devPtr, count, value, count, 1);
}
cudaError_t cudaMemset(void* devPtr, int value, size_t count) {
  return fill_on(nullptr, devPtr, count, value, count, 1);
}

cudaError_t cudaMemset3DAsync(cudaPitchedPtr pitchedDevPtr, int value, cudaExtent extent,
                              cudaStream_t stream) {
  const auto [start, pitch, width, height] = pitchedDevPtr;
  cudaError_t error = cudaSuccess;
  for (size_t plane = 0; plane < extent.depth && error == cudaSuccess; ++plane) {
    error = fill_on(stream, static_cast<std::byte*>(start) + plane * pitch * height, pitch, value,
                    extent.width, extent.height);
  }
  return error;
}
cudaError_t cudaMemset3D(cudaPitchedPtr pitchedDevPtr, int value, cudaExtent extent) {
  return cudaMemset3DAsync(pitchedDevPtr, value, extent, nullptr);
}
