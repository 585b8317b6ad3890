#include "runtime/arrays.h"

#include <algorithm>

#include "runtime/properties.h"
#include "runtime/runtime.h"
#include "support/error.h"

using namespace coalcheck::runtime;

namespace {

constexpr size_t kCubeFaces = 6;

void check_shape(const CUDA_ARRAY3D_DESCRIPTOR& array) {
  if ((array.Flags & (CUDA_ARRAY3D_SPARSE | CUDA_ARRAY3D_DEFERRED_MAPPING)) != 0) {
    throw coalcheck::CannotMeasure(
        "it makes an array without memory, which the stand-in for CUDA doesn't cover");
  }
  const bool is_layered = (array.Flags & CUDA_ARRAY3D_LAYERED) != 0;
  const cudaDeviceProp gpu = properties_of(the_gpu());
  const auto fits = [&](const int* most) {
    return std::cmp_less_equal(array.Width, most[0]) && std::cmp_less_equal(array.Height, most[1]) &&
           (array.Depth == 0 || std::cmp_less_equal(array.Depth, most[2]));
  };
  require(array.Width != 0 && array.Flags < 2 * CUDA_ARRAY3D_VIDEO_ENCODE_DECODE);
  require(is_layered         ? fits(gpu.maxTexture2DLayered)
          : array.Depth == 0 ? fits(gpu.maxTexture2D)
                             : fits(gpu.maxTexture3D) || fits(gpu.maxTexture3DAlt));
  require(is_layered ? array.Depth != 0 : array.Height != 0 || array.Depth == 0);
  if ((array.Flags & CUDA_ARRAY3D_CUBEMAP) == 0) return;
  require(array.Width == array.Height &&
          (is_layered ? array.Depth % kCubeFaces == 0 : array.Depth == kCubeFaces));
}

}  // namespace

CUarray_st::CUarray_st(const CUDA_ARRAY3D_DESCRIPTOR& wanted) : description(wanted) {
  check_shape(wanted);
  const auto size = [](size_t texels) { return std::max(static_cast<uint32_t>(texels), 1U); };
  image.format = texel_format(wanted.Format, wanted.NumChannels);
  image.sizes = {size(wanted.Width), size(wanted.Height), size(wanted.Depth)};
  image.pitch_bytes = wanted.Width * image.format.bytes();
  memory_ = &allocate(Allocation::Kind::device, image.pitch_bytes * image.sizes[1] * image.sizes[2]);
  image.address = memory_->address;
}

namespace coalcheck::runtime {

simulate::TexelFormat texel_format(CUarray_format format, unsigned channels) {
  if (format > CU_AD_FORMAT_FLOAT) {
    throw CannotMeasure(
        "it uses the array format {:#x}, and the stand-in for CUDA covers only plain integers and floats",
        static_cast<int>(format));
  }
  const auto* const found = std::ranges::find(kArrayFormats, format, &ArrayFormat::name);
  require(found != kArrayFormats.end() && (channels == 1 || channels == 2 || channels == 4));
  return {found->kind, found->channel_bytes, channels};
}

}  // namespace coalcheck::runtime
