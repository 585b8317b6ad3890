// Texture addressing and filtering, as in the CUDA Programming Guide's appendix on texture fetching.
#pragma once

#include "simulate/machine/extent.h"
#include "simulate/texture.h"

namespace coalcheck::simulate {

using Texel = std::array<uint32_t, 4>;  // The bits of each channel.
using TexelIndex = std::array<int64_t, 3>;

struct Geometry {
  uint32_t dimensions = 1;  // A cubemap's faces have two.
  bool is_cube = false;
};

// Of the byte `x_bytes` in a row.
uint64_t address_in(const Image& image, uint64_t x_bytes, uint64_t y, uint64_t z);

// One lane's fetch.
class Sampler {
 public:
  Sampler(const Requester& by, const Texture& texture, Geometry geometry, uint32_t layer)
      : by_(by), texture_(texture), geometry_(geometry), layer_(layer) {}

  // Those axes of the index that the geometry doesn't have are ignored.
  Texel fetch(TexelIndex index) const;
  Texel sample(std::array<float, 3> point);
  // One channel of each of the four texels that interpolation would use.
  Texel gather(std::array<float, 3> point, uint32_t channel);

 private:
  // In texels. For a cubemap, this also picks the face.
  std::array<float, 3> locate(std::array<float, 3> point);
  Texture::Addressing addressing(uint32_t axis) const;

  const Requester& by_;
  const Texture& texture_;
  const Geometry geometry_;
  const uint32_t layer_;
  uint32_t face_ = 0;
};

}  // namespace coalcheck::simulate
