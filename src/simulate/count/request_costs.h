#pragma once

#include <algorithm>

#include "types/rules.h"

namespace coalcheck::simulate {

// Caches the cost of one instruction's requests to one region, which is slow to compute. Most requests are
// the previous one with every address shifted equally, so their cost depends only on the shift's alignment.
class RequestCosts {
 public:
  // Under the rules of sm_60 and later.
  Traffic in_global(const Lanes<uint64_t>& offsets, LaneMask lanes, uint32_t width_bytes) {
    uint8_t& sectors = costs_[follow(offsets, lanes) % kSectorBytes];
    if (sectors == 0) sectors = static_cast<uint8_t>(count_sectors(offsets, lanes));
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
