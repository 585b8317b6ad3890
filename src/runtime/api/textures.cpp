// Arrays, textures and surfaces, whose formats the runtime describes in its own way.
#include "runtime/api/forward.h"
#include "runtime/arrays.h"
#include "support/error.h"

using namespace coalcheck::runtime;

namespace {

using Kind = ArrayFormat::Kind;

// cudaChannelFormatKind numbers its first three as Kind does.
std::pair<CUarray_format, unsigned> for_driver(const cudaChannelFormatDesc& format) {
  if (format.f > cudaChannelFormatKindNone) {
    throw coalcheck::CannotMeasure(
        "it uses the channel format of kind {}, and the stand-in for CUDA covers only plain integers and "
        "floats",
        static_cast<int>(format.f));
  }
  const std::array bits = {format.x, format.y, format.z, format.w};
  const auto channels = static_cast<unsigned>(std::ranges::find(bits, 0) - bits.begin());
  const auto* const found = std::ranges::find_if(kArrayFormats, [&](const ArrayFormat& each) {
    return each.kind == static_cast<Kind>(format.f) && static_cast<int>(8 * each.channel_bytes) == format.x;
  });
  require(found != kArrayFormats.end() && channels != 3 && std::ranges::count(bits, format.x) == channels &&
              std::ranges::count(bits, 0) == 4 - channels,
          cudaErrorInvalidChannelDescriptor);
  return {found->name, channels};
}

CUDA_RESOURCE_DESC for_driver(const cudaResourceDesc& given) {
  CUDA_RESOURCE_DESC resource{.resType = static_cast<CUresourcetype>(given.resType)};
  if (given.resType == cudaResourceTypeLinear) {
    const auto [format, channels] = for_driver(given.res.linear.desc);
    resource.res.linear = {address_of(given.res.linear.devPtr), format, channels,
                           given.res.linear.sizeInBytes};
  } else if (given.resType == cudaResourceTypePitch2D) {
    const auto& [start, texels, width, height, pitch_bytes] = given.res.pitch2D;
    const auto [format, channels] = for_driver(texels);
    resource.res.pitch2D = {address_of(start), format, channels, width, height, pitch_bytes};
  } else {
    resource.res.array.hArray = reinterpret_cast<CUarray>(given.res.array.array);
  }
  return resource;
}

CUDA_TEXTURE_DESC for_driver(const cudaTextureDesc& given) {
  CUDA_TEXTURE_DESC sampling{.filterMode = static_cast<CUfilter_mode>(given.filterMode)};
  std::ranges::transform(given.addressMode, sampling.addressMode,
                         [](cudaTextureAddressMode mode) { return static_cast<CUaddress_mode>(mode); });
  std::ranges::copy(given.borderColor, sampling.borderColor);
  sampling.flags = (given.readMode == cudaReadModeElementType ? CU_TRSF_READ_AS_INTEGER : 0) |
                   (given.normalizedCoords != 0 ? CU_TRSF_NORMALIZED_COORDINATES : 0) |
                   (given.sRGB != 0 ? CU_TRSF_SRGB : 0) |
                   (given.seamlessCubemap != 0 ? CU_TRSF_SEAMLESS_CUBEMAP : 0);
  return sampling;
}

// The driver ignores what a format of integers can't do.
void check_sampling(const CUDA_RESOURCE_DESC& resource, const cudaTextureDesc& sampling) {
  if (resource.resType == CU_RESOURCE_TYPE_MIPMAPPED_ARRAY) return;
  const CUarray_format name = resource.resType == CU_RESOURCE_TYPE_ARRAY
                                  ? checked(resource.res.array.hArray).description.Format
                                  : resource.res.linear.format;
  const coalcheck::simulate::TexelFormat format = texel_format(name, 1);
  if (format.kind == Kind::floating) return;
  const bool normalizes = sampling.readMode == cudaReadModeNormalizedFloat;
  require(!normalizes || format.channel_bytes < 4, cudaErrorInvalidNormSetting);
  require(normalizes || sampling.filterMode != cudaFilterModeLinear ||
              resource.resType == CU_RESOURCE_TYPE_LINEAR,
          cudaErrorInvalidFilterSetting);
}

}  // namespace

cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w, cudaChannelFormatKind kind) {
  return {x, y, z, w, kind};
}

cudaError_t cudaMalloc3DArray(cudaArray_t* array, const cudaChannelFormatDesc* texels, cudaExtent extent,
                              unsigned flags) {
  return with_context([&] {
    const auto [format, channels] = for_driver(at(texels));
    const CUDA_ARRAY3D_DESCRIPTOR description{extent.width, extent.height, extent.depth,
                                              format,       channels,      flags};
    check(cuArray3DCreate(reinterpret_cast<CUarray*>(array), &description));
  });
}

cudaError_t cudaMallocArray(cudaArray_t* array, const cudaChannelFormatDesc* texels, size_t width,
                            size_t height, unsigned flags) {
  return cudaMalloc3DArray(array, texels, {width, height, 0}, flags);
}

cudaError_t cudaFreeArray(cudaArray_t array) {
  return array != nullptr ? forward(cuArrayDestroy, array) : forward(succeed);
}

cudaError_t cudaArrayGetInfo(cudaChannelFormatDesc* texels, cudaExtent* extent, unsigned* flags,
                             cudaArray_t array) {
  return with_context([&] {
    CUDA_ARRAY3D_DESCRIPTOR description{};
    check(cuArray3DGetDescriptor(&description, reinterpret_cast<CUarray>(array)));
    const coalcheck::simulate::TexelFormat format = texel_format(description.Format, description.NumChannels);
    const auto bits = [&](unsigned channel) {
      return channel < format.channels ? static_cast<int>(8 * format.channel_bytes) : 0;
    };
    set_if_wanted(texels, cudaChannelFormatDesc{bits(0), bits(1), bits(2), bits(3),
                                                static_cast<cudaChannelFormatKind>(format.kind)});
    set_if_wanted(extent, cudaExtent{description.Width, description.Height, description.Depth});
    set_if_wanted(flags, description.Flags);
  });
}

cudaError_t cudaGetChannelDesc(cudaChannelFormatDesc* texels, cudaArray_const_t array) {
  if (texels == nullptr) return last_error() = cudaErrorInvalidValue;
  return cudaArrayGetInfo(texels, nullptr, nullptr, const_cast<cudaArray_t>(array));
}

cudaError_t cudaCreateTextureObject(cudaTextureObject_t* texture, const cudaResourceDesc* given,
                                    const cudaTextureDesc* how, const cudaResourceViewDesc* view) {
  return with_context([&] {
    const CUDA_RESOURCE_DESC resource = for_driver(at(given));
    const CUDA_TEXTURE_DESC sampling = for_driver(at(how));
    check_sampling(resource, *how);
    check(cuTexObjectCreate(texture, &resource, &sampling,
                            reinterpret_cast<const CUDA_RESOURCE_VIEW_DESC*>(view)));
  });
}

cudaError_t cudaCreateSurfaceObject(cudaSurfaceObject_t* surface, const cudaResourceDesc* given) {
  return with_context([&] {
    const CUDA_RESOURCE_DESC resource = for_driver(at(given));
    check(cuSurfObjectCreate(surface, &resource));
  });
}
