// CUDA's arrays, which hold the images of textures and surfaces. Here they are rows in device memory.
#pragma once

#include "runtime/memory.h"
#include "simulate/texture.h"

struct CUarray_st : coalcheck::runtime::Handle<CUarray_st> {
  // Throws a Failure if the description is wrong, or there is no room.
  explicit CUarray_st(const CUDA_ARRAY3D_DESCRIPTOR& wanted);
  ~CUarray_st() { memory_->free(); }

  CUcontext const context = &coalcheck::runtime::current_context();
  const CUDA_ARRAY3D_DESCRIPTOR description;  // With zero for a dimension that it lacks.
  coalcheck::simulate::Image image;           // Its rows have no padding.

 private:
  coalcheck::runtime::Allocation* memory_;
};

namespace coalcheck::runtime {

using Array = CUarray_st;

inline constexpr size_t kMostTexels = 131072;  // Along one axis.

struct ArrayFormat {
  using Kind = simulate::TexelFormat::Kind;
  CUarray_format name;
  Kind kind;
  uint32_t channel_bytes;
};

inline constexpr auto kArrayFormats = std::to_array<ArrayFormat>({
    {CU_AD_FORMAT_UNSIGNED_INT8, ArrayFormat::Kind::unsigned_int, 1},
    {CU_AD_FORMAT_UNSIGNED_INT16, ArrayFormat::Kind::unsigned_int, 2},
    {CU_AD_FORMAT_UNSIGNED_INT32, ArrayFormat::Kind::unsigned_int, 4},
    {CU_AD_FORMAT_SIGNED_INT8, ArrayFormat::Kind::signed_int, 1},
    {CU_AD_FORMAT_SIGNED_INT16, ArrayFormat::Kind::signed_int, 2},
    {CU_AD_FORMAT_SIGNED_INT32, ArrayFormat::Kind::signed_int, 4},
    {CU_AD_FORMAT_HALF, ArrayFormat::Kind::floating, 2},
    {CU_AD_FORMAT_FLOAT, ArrayFormat::Kind::floating, 4},
});

// Throws a Failure if there is no such format.
simulate::TexelFormat texel_format(CUarray_format format, unsigned channels);

}  // namespace coalcheck::runtime
