#pragma once

#include <algorithm>

#include "simulate/machine/lane_bits.h"
#include "types/rules.h"

namespace coalcheck::simulate {

// How many different values the lanes have, leaving out the lowest `shift` bits. Unlike a search, it has no
// branch that depends on one lane's value.
inline uint32_t count_distinct(const Lanes<uint64_t>& values, LaneMask lanes, int shift) {
  // Each is taken from 32 below the first lane's, so that those near it are the numbers of bits in two words.
  Lanes<uint32_t> kept;
  const uint64_t first = values[*EachLane{lanes}] >> shift;
  uint64_t far_bits = 0;
  for (uint32_t lane = 0; lane < kWarpSize; ++lane) {
    const uint64_t distance = ((values[lane] >> shift) - first) & spread<uint64_t>(lanes, lane);
    far_bits |= distance + (1U << 31);
    kept[lane] = static_cast<uint32_t>(distance) + 32;
  }
  uint32_t any_bits = 0;
  uint32_t below = 0;
  uint32_t above = 0;
  for (const uint32_t value : kept) {
    any_bits |= value;
    below |= (~value >> 5 & 1) << (value & 31);
    above |= (value >> 5 & 1) << (value & 31);
  }
  if (far_bits >> 32 == 0 && any_bits < 64) return std::popcount(below) + std::popcount(above);

  // Otherwise each lane claims a place in a table, and one lane is left in each place.
  constexpr int kPlaceBits = 12;
  Lanes<uint32_t> places;
  for (uint32_t lane = 0; lane < kWarpSize; ++lane) {
    const uint32_t centred = kept[lane] + (1 << kPlaceBits) / 2;  // So that near values never share a place.
    places[lane] = (centred ^ centred >> kPlaceBits) % (1 << kPlaceBits);
  }
  std::array<uint8_t, 1 << kPlaceBits> claims;
  for (uint32_t lane = 0; lane < kWarpSize; ++lane) claims[places[lane]] = static_cast<uint8_t>(lane);
  uint32_t count = 0;
  uint32_t clashes = 0;
  for (uint32_t lane = 0; lane < kWarpSize; ++lane) {
    const uint32_t winner = claims[places[lane]];
    count += winner == lane ? 1 : 0;
    clashes |= kept[winner] ^ kept[lane];
  }
  if (far_bits >> 32 == 0 && clashes == 0) return count;
  Lanes<uint64_t> as_sectors;
  for (uint32_t lane = 0; lane < kWarpSize; ++lane) as_sectors[lane] = (values[lane] >> shift) * kSectorBytes;
  return count_sectors(as_sectors, lanes);
}

// Caches the cost of one instruction's requests to one region, which is slow to compute. Most requests are
// the previous one with every address shifted equally, so their cost depends only on the shift's alignment.
class RequestCosts {
 public:
  // Under the rules of sm_60 and later.
  Traffic in_global(const Lanes<uint64_t>& offsets, LaneMask lanes, uint32_t width_bytes) {
    uint8_t& sectors = costs_[follow(offsets, lanes) % kSectorBytes];
    if (sectors == 0) {
      sectors = static_cast<uint8_t>(count_distinct(offsets, lanes, std::countr_zero(kSectorBytes)));
    }
    return sector_traffic(sectors, lanes, width_bytes);
  }

  // Shifting all lanes by whole words only rotates the banks, so it doesn't change the conflicts.
  Traffic in_shared(const Lanes<uint64_t>& offsets, LaneMask lanes, uint32_t width_bytes, Op op) {
    uint8_t& wavefronts = costs_[follow(offsets, lanes) % kBankBytes];
    if (wavefronts == 0) wavefronts = static_cast<uint8_t>(count_wavefronts(offsets, lanes, width_bytes, op));
    return wavefront_traffic(wavefronts, lanes, width_bytes);
  }

 private:
  // The request's shift in bytes from the cached one. One with another layout replaces that, and gives 0.
  uint64_t follow(const Lanes<uint64_t>& offsets, LaneMask lanes) {
    const uint64_t move = offsets[0] - offsets_[0];
    uint64_t differences = 0;
    for (uint32_t lane = 0; lane < kWarpSize; ++lane) differences |= (offsets[lane] - offsets_[lane]) ^ move;
    if (differences == 0 && lanes == lanes_) return move;
    offsets_ = offsets;
    lanes_ = lanes;
    costs_.fill(0);
    return 0;
  }

  alignas(64) Lanes<uint64_t> offsets_{};
  std::array<uint8_t, kSectorBytes> costs_{};  // By the shift modulo a sector or a word. Zero if unknown.
  LaneMask lanes_ = 0;
};

}  // namespace coalcheck::simulate
