// Arrays, the texture and surface objects over them, and the maps of tensor copies.
#include <bit>
#include <cstring>

#include "runtime/arrays.h"
#include "runtime/capture.h"
#include "runtime/properties.h"
#include "runtime/runtime.h"
#include "simulate/tensor_map.h"

using namespace coalcheck::runtime;
using coalcheck::simulate::Image;
using coalcheck::simulate::TexelFormat;
using coalcheck::simulate::Texture;

namespace {

constexpr size_t kAlignmentBytes = 512;
constexpr size_t kPitchStepBytes = 32;

void refuse_if(bool uses, const char* what) {
  if (uses) throw coalcheck::CannotMeasure("it uses {}, which the stand-in for CUDA doesn't cover", what);
}

Image image_in_memory(CUdeviceptr start, TexelFormat format, size_t width, size_t height,
                      size_t pitch_bytes) {
  require(locate(start).buffer != nullptr && start % kAlignmentBytes == 0 && width != 0 && height != 0);
  return {start, format, {static_cast<uint32_t>(width), static_cast<uint32_t>(height), 1}, pitch_bytes};
}

Image image_of(const CUDA_RESOURCE_DESC& resource) {
  refuse_if(resource.resType == CU_RESOURCE_TYPE_MIPMAPPED_ARRAY, "a texture with mipmaps");
  if (resource.resType == CU_RESOURCE_TYPE_ARRAY) return checked(resource.res.array.hArray).image;
  if (resource.resType == CU_RESOURCE_TYPE_LINEAR) {
    const auto& [start, name, channels, size_bytes] = resource.res.linear;
    const TexelFormat format = texel_format(name, channels);
    require(size_bytes / format.bytes() <= kMostLinearTexels);
    return image_in_memory(start, format, std::max<size_t>(size_bytes / format.bytes(), 1), 1, size_bytes);
  }
  require(resource.resType == CU_RESOURCE_TYPE_PITCH2D);
  const auto& [start, name, channels, width, height, pitch_bytes] = resource.res.pitch2D;
  const TexelFormat format = texel_format(name, channels);
  require(std::max(width, height) <= kMostTexels && pitch_bytes % kPitchStepBytes == 0);
  return image_in_memory(start, format, width, height, pitch_bytes);
}

Texture texture_of(const CUDA_RESOURCE_DESC& resource, const CUDA_TEXTURE_DESC& sampling) {
  refuse_if((sampling.flags & CU_TRSF_SRGB) != 0, "a texture in sRGB");
  refuse_if((sampling.flags & CU_TRSF_SEAMLESS_CUBEMAP) != 0, "a seamless cubemap");
  Texture texture{image_of(resource)};
  const bool has_integers = texture.image.format.kind != TexelFormat::Kind::floating;
  texture.normalized_reads = has_integers && texture.image.format.channel_bytes < 4 &&
                             (sampling.flags & CU_TRSF_READ_AS_INTEGER) == 0;
  if (resource.resType == CU_RESOURCE_TYPE_LINEAR) {
    texture.addressing.fill(Texture::Addressing::border);
    return texture;
  }
  texture.interpolates =
      sampling.filterMode == CU_TR_FILTER_MODE_LINEAR && (!has_integers || texture.normalized_reads);
  texture.normalized_coordinates = (sampling.flags & CU_TRSF_NORMALIZED_COORDINATES) != 0;
  for (size_t axis = 0; axis < texture.addressing.size(); ++axis) {
    require(static_cast<unsigned>(sampling.addressMode[axis]) <= CU_TR_ADDRESS_MODE_BORDER);
    texture.addressing[axis] = static_cast<Texture::Addressing>(sampling.addressMode[axis]);
  }
  for (size_t channel = 0; channel < texture.image.format.channels; ++channel) {
    texture.border[channel] = std::bit_cast<uint32_t>(sampling.borderColor[channel]);
  }
  return texture;
}

}  // namespace

extern "C" {

CUresult cuArray3DCreate(CUarray* array, const CUDA_ARRAY3D_DESCRIPTOR* description) {
  return call([&] {
    forbid_unsafe_call();
    require(array != nullptr);
    *array = Array::create(at(description));
  });
}

CUresult cuArrayCreate(CUarray* array, const CUDA_ARRAY_DESCRIPTOR* flat) {
  return call([&] {
    const CUDA_ARRAY3D_DESCRIPTOR description{at(flat).Width, flat->Height, 0, flat->Format,
                                              flat->NumChannels};
    check(cuArray3DCreate(array, &description));
  });
}

CUresult cuArray3DGetDescriptor(CUDA_ARRAY3D_DESCRIPTOR* description, CUarray array) {
  return call([&] { at(description) = checked(array).description; });
}

CUresult cuArrayDestroy(CUarray array) {
  return call([&] {
    forbid_unsafe_call();
    the_runtime().queue.wait(checked(array).context->pending());
    checked(array).destroy();
  });
}

CUresult cuTexObjectCreate(CUtexObject* texture, const CUDA_RESOURCE_DESC* resource,
                           const CUDA_TEXTURE_DESC* sampling, const CUDA_RESOURCE_VIEW_DESC* view) {
  return call([&] {
    refuse_if(view != nullptr, "a texture with a resource view");
    at(texture) = create_texture(the_device(), texture_of(at(resource), at(sampling)));
  });
}

CUresult cuSurfObjectCreate(CUsurfObject* surface, const CUDA_RESOURCE_DESC* resource) {
  return call([&] {
    require(at(resource).resType == CU_RESOURCE_TYPE_ARRAY);
    at(surface) = create_texture(the_device(), {image_of(*resource)});
  });
}

CUresult cuTexObjectDestroy(CUtexObject texture) {
  return call([&] { require(texture == 0 || destroy_texture(the_device(), texture)); });
}
CUresult cuSurfObjectDestroy(CUsurfObject surface) { return cuTexObjectDestroy(surface); }

CUresult cuTensorMapEncodeTiled(CUtensorMap* tensorMap, CUtensorMapDataType tensorDataType,
                                cuuint32_t tensorRank, void* globalAddress, const cuuint64_t* globalDim,
                                const cuuint64_t* globalStrides, const cuuint32_t* boxDim,
                                const cuuint32_t* elementStrides, CUtensorMapInterleave interleave,
                                CUtensorMapSwizzle swizzle, CUtensorMapL2promotion l2Promotion,
                                CUtensorMapFloatOOBfill oobFill) {
  using coalcheck::simulate::TensorMap;
  if (tensorRank == 0 || tensorRank > coalcheck::simulate::kMaxTensorRank) return CUDA_ERROR_INVALID_VALUE;
  TensorMap map{.element = static_cast<TensorMap::Element>(tensorDataType),
                .rank = tensorRank,
                .address = reinterpret_cast<uint64_t>(globalAddress),
                .interleave = static_cast<TensorMap::Interleave>(interleave),
                .swizzle = static_cast<TensorMap::Swizzle>(swizzle),
                .l2_promotion = static_cast<uint32_t>(l2Promotion),
                .fill = static_cast<TensorMap::Fill>(oobFill)};
  std::copy_n(globalDim, tensorRank, map.sizes.begin());
  std::copy_n(globalStrides, tensorRank - 1, map.strides_bytes.begin());
  std::copy_n(boxDim, tensorRank, map.box.begin());
  std::copy_n(elementStrides, tensorRank, map.element_strides.begin());
  if (find_flaw(map)) return CUDA_ERROR_INVALID_VALUE;
  std::memcpy(tensorMap, encode(map).data(), sizeof *tensorMap);
  return CUDA_SUCCESS;
}

}  // extern "C"
