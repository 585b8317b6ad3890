#include "simulate/instructions/sampler.h"

#include <algorithm>
#include <cmath>

#include "ptx/small_float.h"
#include "simulate/instructions/packing.h"

namespace coalcheck::simulate {
namespace {

using Addressing = Texture::Addressing;

constexpr int kFractionBits = 8;  // Of the weights of interpolation.
constexpr int64_t kWholeWeight = 1 << kFractionBits;
constexpr uint32_t kFaces = 6;

int64_t floor_of(double value) {
  return std::isnan(value) ? 0 : static_cast<int64_t>(std::floor(std::clamp(value, -0x1p50, 0x1p50)));
}

// An H200 cuts a normalized coordinate to fixed point first, so that 1/7 of 7 texels is still in the first.
// How many bits it keeps wasn't measured.
float in_texels(float normalized, uint32_t size) {
  constexpr double kUnit = 0x1p21;
  const double exact = std::floor(normalized * kUnit) / kUnit * size;
  const auto nearest = static_cast<float>(exact);
  return nearest > exact ? std::nextafter(nearest, -INFINITY) : nearest;
}

// In fixed point, and from the first texel's centre.
int64_t from_centres(float position) { return floor_of((position - 0.5) * kWholeWeight + 0.5); }

// Unset for the border.
std::optional<int64_t> brought_inside(int64_t index, int64_t size, Addressing addressing) {
  if (index >= 0 && index < size) return index;
  if (addressing == Addressing::border) return std::nullopt;
  if (addressing == Addressing::clamp) return index < 0 ? 0 : size - 1;
  const int64_t period = addressing == Addressing::mirror ? 2 * size : size;
  const int64_t within = (index % period + period) % period;
  return within < size ? within : period - 1 - within;
}

uint32_t decode_channel(uint32_t raw, const Texture& texture) {
  const TexelFormat& format = texture.image.format;
  if (format.channel_bytes == 4) return raw;
  if (format.kind == TexelFormat::Kind::floating) return std::bit_cast<uint32_t>(ptx::from_half(raw));
  const bool is_signed = format.kind == TexelFormat::Kind::signed_int;
  const int32_t value = extended_field(raw, 0, 8 * format.channel_bytes, is_signed);
  if (!texture.normalized_reads) return value;
  const auto most = static_cast<float>((1 << (8 * format.channel_bytes - (is_signed ? 1 : 0))) - 1);
  return std::bit_cast<uint32_t>(std::max(static_cast<float>(value) / most, -1.0F));
}

}  // namespace

uint64_t address_in(const Image& image, uint64_t x_bytes, uint64_t y, uint64_t z) {
  return image.address + (z * image.sizes[1] + y) * image.pitch_bytes + x_bytes;
}

// Only normalized coordinates can wrap or be mirrored.
Addressing Sampler::addressing(uint32_t axis) const {
  const Addressing asked = texture_.addressing[axis];
  const bool holds = !geometry_.is_cube && (texture_.normalized_coordinates || asked == Addressing::border);
  return holds ? asked : Addressing::clamp;
}

Texel Sampler::fetch(TexelIndex index) const {
  const Image& image = texture_.image;
  const uint32_t faces = geometry_.is_cube ? kFaces : 1;
  const uint32_t last_layer = std::max(image.sizes[2] / faces, 1U) - 1;
  TexelIndex inside{0, 0, std::min(layer_, last_layer) * faces + face_};
  for (uint32_t axis = 0; axis < geometry_.dimensions; ++axis) {
    const std::optional<int64_t> brought = brought_inside(index[axis], image.sizes[axis], addressing(axis));
    if (!brought) return texture_.border;
    inside[axis] = *brought;
  }
  const TexelFormat& format = image.format;
  std::array<std::byte, sizeof(Texel)> bytes{};
  Extent(by_, Op::load, address_in(image, inside[0] * format.bytes(), inside[1], inside[2]), format.bytes())
      .read(std::span(bytes).first(format.bytes()));
  Texel texel{};
  for (uint32_t channel = 0; channel < format.channels; ++channel) {
    uint32_t raw = 0;
    std::memcpy(&raw, &bytes[channel * format.channel_bytes], sizeof raw);
    texel[channel] = decode_channel(raw, texture_);
  }
  return texel;
}

std::array<float, 3> Sampler::locate(std::array<float, 3> point) {
  if (geometry_.is_cube) {
    const auto [x, y, z] = point;
    const uint32_t axis = std::abs(z) >= std::max(std::abs(x), std::abs(y)) ? 2
                          : std::abs(y) >= std::abs(x)                      ? 1
                                                                            : 0;
    face_ = 2 * axis + (point[axis] < 0 ? 1 : 0);
    const std::array<std::array<float, 2>, kFaces> on_faces = {
        {{-z, -y}, {z, -y}, {x, z}, {x, -z}, {x, -y}, {-x, -y}}};
    const float major = std::abs(point[axis]);
    point = {(on_faces[face_][0] / major + 1) / 2, (on_faces[face_][1] / major + 1) / 2};
  } else if (!texture_.normalized_coordinates) {
    return point;
  }
  for (uint32_t axis = 0; axis < point.size(); ++axis) {
    point[axis] = in_texels(point[axis], texture_.image.sizes[axis]);
  }
  return point;
}

Texel Sampler::sample(std::array<float, 3> point) {
  point = locate(point);
  if (!texture_.interpolates) return fetch({floor_of(point[0]), floor_of(point[1]), floor_of(point[2])});
  const TexelIndex fixed = {from_centres(point[0]), from_centres(point[1]), from_centres(point[2])};
  std::array<double, 4> sums{};
  for (uint32_t corner = 0; corner < 1U << geometry_.dimensions; ++corner) {
    TexelIndex index{};
    int64_t weight = kWholeWeight;
    for (uint32_t axis = 0; axis < geometry_.dimensions; ++axis) {
      const uint32_t side = corner >> axis & 1;
      const int64_t fraction = fixed[axis] & (kWholeWeight - 1);
      index[axis] = (fixed[axis] >> kFractionBits) + side;
      // Products of weights are rounded to eight bits too, and still add up to one.
      const int64_t further = (weight * fraction + kWholeWeight / 2) >> kFractionBits;
      weight = side == 1 ? further : weight - further;
    }
    if (weight == 0) continue;
    const Texel texel = fetch(index);
    for (size_t channel = 0; channel < sums.size(); ++channel) {
      sums[channel] += static_cast<double>(weight) / kWholeWeight * std::bit_cast<float>(texel[channel]);
    }
  }
  const TexelFormat& format = texture_.image.format;
  if (format.kind != TexelFormat::Kind::floating) {  // Whole numbers are interpolated in 16 bits.
    const double most = format.kind == TexelFormat::Kind::signed_int ? INT16_MAX : UINT16_MAX;
    for (double& sum : sums) sum = std::round(sum * most) / most;
  }
  Texel result;
  std::ranges::transform(sums, result.begin(),
                         [](double sum) { return std::bit_cast<uint32_t>(static_cast<float>(sum)); });
  return result;
}

Texel Sampler::gather(std::array<float, 3> point, uint32_t channel) {
  point = locate(point);
  const int64_t x = from_centres(point[0]) >> kFractionBits;
  const int64_t y = from_centres(point[1]) >> kFractionBits;
  return {fetch({x, y + 1})[channel], fetch({x + 1, y + 1})[channel], fetch({x + 1, y})[channel],
          fetch({x, y})[channel]};
}

}  // namespace coalcheck::simulate
