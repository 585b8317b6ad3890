#include "runtime/copies.h"

#include <cstring>

#include "runtime/arrays.h"
#include "runtime/capture.h"
#include "runtime/runtime.h"

namespace coalcheck::runtime {
namespace {

// What PCIe 4.0 gives a GPU in practice.
constexpr double kHostBytesPerNs = 25;

struct Extent {
  size_t width_bytes;
  size_t height;
  size_t depth;
};

Extent extent_of(const CUDA_MEMCPY3D& copy) { return {copy.WidthInBytes, copy.Height, copy.Depth}; }

// As device memory, if it is an array.
Side in_memory(Side side, Extent extent) {
  require(side.type >= CU_MEMORYTYPE_HOST && side.type <= CU_MEMORYTYPE_UNIFIED);
  if (side.type != CU_MEMORYTYPE_ARRAY) return side;
  const auto fits = [](size_t first, size_t count, size_t size) {
    return first <= size && count <= size - first;
  };
  const simulate::Image& image = valid(reinterpret_cast<CUarray>(side.address)).image;
  require(fits(side.x_bytes, extent.width_bytes, image.pitch_bytes) &&
          fits(side.y, extent.height, image.sizes[1]) && fits(side.z, extent.depth, image.sizes[2]));
  return {
      CU_MEMORYTYPE_DEVICE, image.address, image.pitch_bytes, image.sizes[1], side.x_bytes, side.y, side.z};
}

// The bytes that a copy or a fill covers on one side.
class Rows {
 public:
  // Throws a Failure unless they can be reached.
  Rows(const Side& side, Extent extent) : side_(in_memory(side, extent)) {
    if (side_.pitch_bytes == 0) side_.pitch_bytes = side_.x_bytes + extent.width_bytes;
    if (side_.rows == 0) side_.rows = side_.y + extent.height;
    require(side_.x_bytes + extent.width_bytes <= side_.pitch_bytes);
    require(extent.depth == 1 || side_.y + extent.height <= side_.rows);
    first = side_.address + offset(side_.y, side_.z) + side_.x_bytes;
    span_bytes = offset(extent.height - 1, extent.depth - 1) + extent.width_bytes;
    bytes();
  }

  size_t offset(size_t row, size_t plane) const { return (row + plane * side_.rows) * side_.pitch_bytes; }
  std::byte* bytes() const { return bytes_at(first, span_bytes, side_.type == CU_MEMORYTYPE_DEVICE); }
  bool is_pageable() const { return locate(first).buffer == nullptr; }
  bool is_on_host() const { return runtime::is_on_host(side_); }

  CUdeviceptr first;
  size_t span_bytes;

 private:
  Side side_;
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

CUdeviceptr address_in(CUmemorytype type, const void* host, CUdeviceptr device, CUarray array) {
  return type == CU_MEMORYTYPE_HOST    ? address_of(host)
         : type == CU_MEMORYTYPE_ARRAY ? address_of(array)
                                       : device;
}

template <class Host>
void set_address(const Side& side, Host*& host, CUdeviceptr& device, CUarray& array) {
  if (side.type == CU_MEMORYTYPE_HOST) {
    host = reinterpret_cast<Host*>(side.address);
  } else if (side.type == CU_MEMORYTYPE_ARRAY) {
    array = reinterpret_cast<CUarray>(side.address);
  } else {
    device = side.address;
  }
}

}  // namespace

Side target_of(const CUDA_MEMCPY3D& copy) {
  const CUdeviceptr address = address_in(copy.dstMemoryType, copy.dstHost, copy.dstDevice, copy.dstArray);
  return {copy.dstMemoryType, address, copy.dstPitch, copy.dstHeight, copy.dstXInBytes, copy.dstY, copy.dstZ};
}

Side source_of(const CUDA_MEMCPY3D& copy) {
  const CUdeviceptr address = address_in(copy.srcMemoryType, copy.srcHost, copy.srcDevice, copy.srcArray);
  return {copy.srcMemoryType, address, copy.srcPitch, copy.srcHeight, copy.srcXInBytes, copy.srcY, copy.srcZ};
}

bool is_on_host(const Side& side) {
  const launch::Buffer* buffer = locate(side.address).buffer;
  return side.type != CU_MEMORYTYPE_ARRAY &&
         (buffer == nullptr || buffer->home == launch::Buffer::Home::pinned_host);
}

CUDA_MEMCPY3D copy_between(const Side& to, const Side& from, size_t width_bytes, size_t height,
                           size_t depth) {
  CUDA_MEMCPY3D copy{.srcXInBytes = from.x_bytes,
                     .srcY = from.y,
                     .srcZ = from.z,
                     .srcMemoryType = from.type,
                     .srcPitch = from.pitch_bytes,
                     .srcHeight = from.rows,
                     .dstXInBytes = to.x_bytes,
                     .dstY = to.y,
                     .dstZ = to.z,
                     .dstMemoryType = to.type,
                     .dstPitch = to.pitch_bytes,
                     .dstHeight = to.rows,
                     .WidthInBytes = width_bytes,
                     .Height = height,
                     .Depth = depth};
  set_address(from, copy.srcHost, copy.srcDevice, copy.srcArray);
  set_address(to, copy.dstHost, copy.dstDevice, copy.dstArray);
  return copy;
}

Operation copy_operation(const CUgraphNodeParams& params) {
  const Extent extent = extent_of(params.memcpy.copyParams);
  const size_t size_bytes = extent.width_bytes * extent.height * extent.depth;
  require(size_bytes != 0);
  const Rows to(target_of(params.memcpy.copyParams), extent);
  const Rows from(source_of(params.memcpy.copyParams), extent);
  const timing::Speeds& speeds = the_gpu().speeds;
  const double bytes_per_ns =
      to.is_on_host() || from.is_on_host() ? kHostBytesPerNs : speeds.dram_copy_bytes_per_ns / 2;
  const double ns = speeds.launch_ns + static_cast<double>(size_bytes) / bytes_per_ns;
  return single_task(params, false, [=](const Origin&) {
    std::byte* target = to.bytes();
    const std::byte* source = from.bytes();
    std::optional<ReadBacks>& read_backs = the_runtime().read_backs;
    for (size_t plane = 0; plane < extent.depth; ++plane) {
      for (size_t row = 0; row < extent.height; ++row) {
        std::memmove(target + to.offset(row, plane), source + from.offset(row, plane), extent.width_bytes);
        if (!read_backs) continue;
        read_backs->copied(to.first + to.offset(row, plane), from.first + from.offset(row, plane),
                           {target + to.offset(row, plane), extent.width_bytes});
      }
    }
    the_runtime().now_ns += ns;
  });
}

Operation fill_operation(const CUgraphNodeParams& params) {
  const auto fill = params.memset;
  require((fill.elementSize == 1 || fill.elementSize == 2 || fill.elementSize == 4) &&
          fill.dst % fill.elementSize == 0);
  const size_t width_bytes = fill.width * fill.elementSize;
  require(width_bytes * fill.height != 0);
  require(fill.height == 1 || (fill.pitch >= width_bytes && fill.pitch % fill.elementSize == 0));
  const Rows to({CU_MEMORYTYPE_DEVICE, fill.dst, fill.height > 1 ? fill.pitch : 0},
                {width_bytes, fill.height, 1});
  const timing::Speeds& speeds = the_gpu().speeds;
  const double ns =
      speeds.launch_ns + static_cast<double>(width_bytes * fill.height) / speeds.dram_write_bytes_per_ns;
  return single_task(params, false, [=](const Origin&) {
    std::byte* target = to.bytes();
    for (size_t row = 0; row < fill.height; ++row, target += fill.pitch) {
      if (fill.elementSize == 1) fill_bytes(target, width_bytes, static_cast<std::byte>(fill.value));
      for (size_t at = 0; fill.elementSize > 1 && at < width_bytes; at += fill.elementSize) {
        std::memcpy(target + at, &fill.value, fill.elementSize);
      }
    }
    the_runtime().now_ns += ns;
  });
}

void issue_copy(CUstream handle, const CUDA_MEMCPY3D& copy, Waits waits) {
  Stream& stream = stream_of(handle);
  const Context& context = *stream.context;
  if (copy.WidthInBytes * copy.Height * copy.Depth == 0) return;
  Operation operation = copy_operation(node_params(copy));
  if (stream.capture && waits == Waits::yes) stream.capture->fail(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  if (stream.capture) return void(issue(stream, operation));
  const Rows to(target_of(copy), extent_of(copy));
  const Rows from(source_of(copy), extent_of(copy));
  // The host never waits for a copy within the device.
  const bool must_wait =
      to.is_pageable() ||
      (waits == Waits::yes &&
       (locate(to.first).buffer->home != launch::Buffer::Home::device || from.is_on_host()));
  if (must_wait) return synchronize(context, {issue(stream, operation)});
  if (!from.is_pageable() || std::ranges::all_of(earlier_work(stream), has_passed)) {
    return void(issue(stream, operation));
  }
  const auto staged = std::make_shared<std::vector<std::byte>>(from.bytes(), from.bytes() + from.span_bytes);
  const Side side{CU_MEMORYTYPE_HOST, address_of(staged->data()), copy.srcPitch, copy.srcHeight};
  operation = copy_operation(
      node_params(copy_between(target_of(copy), side, copy.WidthInBytes, copy.Height, copy.Depth)));
  the_runtime().queue.add([staged] {}, false, {issue(stream, operation)});
  the_runtime().queue.settle();
}

}  // namespace coalcheck::runtime
