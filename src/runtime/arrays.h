// CUDA's arrays, which hold the images of textures and surfaces. Here they are rows in device memory.
#pragma once

#include "runtime/runtime.h"
#include "simulate/texture.h"

struct cudaArray {
  cudaChannelFormatDesc format;
  cudaExtent extent;  // As it was asked for, with zero for a dimension that it lacks.
  unsigned flags;
  coalcheck::simulate::Image image;  // Its rows have no padding.
};

namespace coalcheck::runtime {

// These throw a Failure if their arguments are wrong.
simulate::TexelFormat texel_format(const cudaChannelFormatDesc& format);
const cudaArray& array_of(Runtime& runtime, cudaArray_const_t handle);
// Rewrites a copy that involves arrays as one between pitched pointers, converting texels to bytes.
cudaMemcpy3DParms without_arrays(Runtime& runtime, cudaMemcpy3DParms copy);

}  // namespace coalcheck::runtime
