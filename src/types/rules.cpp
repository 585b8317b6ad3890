#include "types/rules.h"

#include <algorithm>

#include "types/spacing.h"

namespace coalcheck {
namespace {

constexpr uint32_t kHalfWarp = 16;
constexpr uint32_t kLineBytes = 128;

// Adds the transactions of one request under some generation's rule.
struct Transactions {
  const Lanes<uint64_t>& addresses;
  uint32_t width_bytes;
  Traffic traffic{};

  void add(uint32_t size_bytes, uint64_t count = 1) {
    traffic.transactions_by_size.at(std::countr_zero(size_bytes / kSectorBytes)) += count;
  }

  // The lanes of `group` that fall in the same aligned segment as its lowest lane.
  LaneMask in_first_segment(LaneMask group, uint32_t segment_bytes) const {
    const uint64_t segment = addresses[*EachLane{group}] / segment_bytes;
    LaneMask served = 0;
    for (const uint32_t lane : EachLane{group}) {
      if (addresses[lane] / segment_bytes == segment) served |= 1U << lane;
    }
    return served;
  }

  // 1.0 and 1.1: lane k takes word k of an aligned segment, or every lane pays for itself.
  void in_lane_order(LaneMask half) {
    const uint32_t segment_bytes = kHalfWarp * width_bytes;
    bool ordered = width_bytes >= 4 && in_first_segment(half, segment_bytes) == half;
    for (const uint32_t lane : EachLane{half}) {
      ordered = ordered && addresses[lane] % segment_bytes == uint64_t{lane % kHalfWarp} * width_bytes;
    }
    if (ordered) {
      add(std::min(segment_bytes, kLineBytes), (segment_bytes + kLineBytes - 1) / kLineBytes);
    } else {
      add(kSectorBytes, kHalfWarp);
    }
  }

  // 1.2 and 1.3: a segment for each set of lanes, halved while only one half is touched.
  void shrinking_segments(LaneMask half) {
    while (half != 0) {
      uint32_t size_bytes = std::min(width_bytes * kSectorBytes, kLineBytes);
      const LaneMask served = in_first_segment(half, size_bytes);
      while (size_bytes > kSectorBytes && in_first_segment(served, size_bytes / 2) == served) size_bytes /= 2;
      add(size_bytes);
      half &= ~served;
    }
  }

  // 2.x to 5.x.
  void fixed_segments(LaneMask group, uint32_t size_bytes) {
    for (; group != 0; group &= ~in_first_segment(group, size_bytes)) add(size_bytes);
  }
};

// Calls `serve` for each run of `size` lanes in which some are active.
template <class Serve>
void for_each_group(LaneMask active, uint32_t size, Serve serve) {
  for (uint32_t first = 0; first < kWarpSize; first += size) {
    const LaneMask group = active & (kAllLanes >> (kWarpSize - size) << first);
    if (group != 0) serve(group);
  }
}

uint32_t lanes_per_line(uint32_t width_bytes) { return std::min(kWarpSize, kLineBytes / width_bytes); }

Traffic transactions_before_sm60(const Lanes<uint64_t>& addresses, LaneMask active, uint32_t width_bytes,
                                 Op op, Arch arch) {
  Transactions counted{addresses, width_bytes};
  if (arch.sm < 12) {
    for_each_group(active, kHalfWarp, [&](LaneMask half) { counted.in_lane_order(half); });
  } else if (arch.sm < 20) {
    for_each_group(active, kHalfWarp, [&](LaneMask half) { counted.shrinking_segments(half); });
  } else {
    const uint32_t size_bytes = arch.sm < 30 && op == Op::load ? kLineBytes : kSectorBytes;
    for_each_group(active, lanes_per_line(width_bytes),
                   [&](LaneMask group) { counted.fixed_segments(group, size_bytes); });
  }
  return counted.traffic;
}

// What the same lanes would move if their words were consecutive and aligned.
uint64_t minimum_before_sm60(LaneMask active, uint32_t width_bytes, Op op, Arch arch) {
  if (arch.sm < 12 && width_bytes < 4) arch.sm = 12;
  Lanes<uint64_t> packed{};
  uint64_t next = 0;
  for (const uint32_t lane : EachLane{active}) packed[lane] = (arch.sm < 12 ? lane : next++) * width_bytes;
  return transactions_before_sm60(packed, active, width_bytes, op, arch).moved_bytes();
}

// The most words that any one bank has to serve. Lanes on one word share it, unless they update it in turn.
uint32_t fullest_bank(const Lanes<uint64_t>& addresses, LaneMask group, uint32_t width_bytes, Op op) {
  // Wide words are aligned, so they conflict in all of their banks or in none.
  const int shift = std::countr_zero(std::max(width_bytes, kBankBytes));
  const uint32_t slots = kBanks * kBankBytes >> shift;
  std::array<Lanes<uint32_t>, kBanks> words;
  std::array<uint8_t, kBanks> depth{};
  uint32_t fullest = 0;
  for (const uint32_t lane : EachLane{group}) {
    const auto word = static_cast<uint32_t>(addresses[lane] >> shift);
    const uint32_t slot = word & (slots - 1);
    const auto end = words[slot].begin() + depth[slot];
    if (op != Op::atomic && std::find(words[slot].begin(), end, word) != end) continue;
    *end = word;
    fullest = std::max<uint32_t>(fullest, ++depth[slot]);
  }
  return fullest;
}

// Whether every active lane has the address of the lane `distance` from it, or that lane is inactive.
bool lanes_pair_up(const Lanes<uint64_t>& addresses, LaneMask active, uint32_t distance) {
  for (const uint32_t lane : EachLane{active}) {
    if ((active >> (lane ^ distance) & 1) != 0 && addresses[lane] != addresses[lane ^ distance]) return false;
  }
  return true;
}

// A wavefront serves 128 B of lanes.
uint32_t wavefronts_of(const Lanes<uint64_t>& addresses, LaneMask active, uint32_t width_bytes, Op op) {
  uint32_t wavefronts = 0;
  for_each_group(active, lanes_per_line(width_bytes),
                 [&](LaneMask group) { wavefronts += fullest_bank(addresses, group, width_bytes, op); });
  return wavefronts;
}

// It serves twice as many lanes of a wide load, if neighbours share their words and no bank has two.
uint32_t wavefronts_of_wide_load(const Lanes<uint64_t>& addresses, LaneMask active, uint32_t width_bytes) {
  const uint32_t most_lanes = 2 * lanes_per_line(width_bytes);
  uint32_t wavefronts = 0;
  for_each_group(active, most_lanes, [&](LaneMask group) {
    const bool paired = lanes_pair_up(addresses, group, 1) || lanes_pair_up(addresses, group, 2);
    const bool at_once = paired && fullest_bank(addresses, group, width_bytes, Op::load) == 1;
    wavefronts += at_once ? 1 : wavefronts_of(addresses, group, width_bytes, Op::load);
  });
  const bool few = static_cast<uint32_t>(std::popcount(active)) <= most_lanes;
  return few && std::has_single_bit(first_at_each_address(addresses, active)) ? 1 : wavefronts;
}

}  // namespace

LaneMask first_at_each_address(const Lanes<uint64_t>& addresses, LaneMask active) {
  uint64_t falls = 0;  // Rising addresses are the usual case, and this loop is vectorized.
  for (uint32_t lane = 1; lane < kWarpSize; ++lane) falls |= addresses[lane] - addresses[lane - 1] - 1;
  if (falls >> 58 == 0) return active;
  LaneMask firsts = 0;
  while (active != 0) {
    const uint32_t first = *EachLane{active};
    firsts |= 1U << first;
    for (const uint32_t lane : EachLane{active}) {
      active &= addresses[lane] == addresses[first] ? ~(1U << lane) : kAllLanes;
    }
  }
  return firsts;
}

uint32_t count_sectors(const Lanes<uint64_t>& addresses, LaneMask active) {
  const uint64_t spacing = addresses[1] - addresses[0];
  if (active == kAllLanes && spacing <= kSectorBytes && addresses[0] <= addresses[kWarpSize - 1] &&
      is_evenly_spaced(addresses, spacing)) {
    return static_cast<uint32_t>(addresses[kWarpSize - 1] / kSectorBytes - addresses[0] / kSectorBytes) + 1;
  }
  if (active == kAllLanes) {  // Rising addresses are the next most usual case, and this loop is vectorized.
    int64_t falls = 0;
    int64_t changes = 0;
    for (uint32_t lane = 1; lane < kWarpSize; ++lane) {
      const auto step =
          static_cast<int64_t>(addresses[lane] / kSectorBytes - addresses[lane - 1] / kSectorBytes);
      falls |= step;
      changes += step != 0 ? 1 : 0;
    }
    if (falls >= 0) return static_cast<uint32_t>(changes) + 1;
  }
  Lanes<uint64_t> seen;
  uint64_t hashes = 0;
  uint32_t count = 0;
  for (const uint32_t lane : EachLane{active}) {
    const uint64_t sector = addresses[lane] / kSectorBytes;
    const uint64_t hash = uint64_t{1} << (sector * 0x9e3779b97f4a7c15 >> 58);
    const auto end = seen.begin() + count;
    if ((hashes & hash) != 0 && (end[-1] == sector || std::find(seen.begin(), end, sector) != end)) continue;
    hashes |= hash;
    seen[count++] = sector;
  }
  return count;
}

Traffic global_traffic(const Lanes<uint64_t>& addresses, LaneMask active, uint32_t width_bytes, Op op,
                       Arch arch) {
  Traffic traffic = sector_traffic(count_sectors(addresses, active), active, width_bytes);
  if (arch.sm < 60) {
    traffic.transactions_by_size =
        transactions_before_sm60(addresses, active, width_bytes, op, arch).transactions_by_size;
    traffic.ideal_bytes = std::min(traffic.moved_bytes(), minimum_before_sm60(active, width_bytes, op, arch));
  }
  return traffic;
}

Traffic bypassing_copy_traffic(const Lanes<uint64_t>& sources, const Lanes<uint64_t>& targets,
                               LaneMask active) {
  const uint32_t packed = (std::popcount(active) + 1) / 2;
  uint32_t sectors = 0;
  for (; active != 0; ++sectors) {
    const uint32_t first = *EachLane{active};
    for (const uint32_t lane : EachLane{active}) {
      const uint64_t apart = sources[lane] ^ sources[first];
      if (apart < kSectorBytes && apart == (targets[lane] ^ targets[first])) active &= ~(1U << lane);
    }
  }
  return Traffic::of_sectors(1, sectors, std::min(sectors, packed));
}

uint32_t count_wavefronts(const Lanes<uint64_t>& addresses, LaneMask active, uint32_t width_bytes, Op op) {
  return op == Op::load && width_bytes > kBankBytes ? wavefronts_of_wide_load(addresses, active, width_bytes)
                                                    : wavefronts_of(addresses, active, width_bytes, op);
}

uint32_t alignment_bytes(uint32_t width_bytes, Op op, Arch arch) {
  if (arch.sm < 12) return std::max(kSectorBytes, kHalfWarp * width_bytes);
  if (arch.sm < 20) return std::clamp(kHalfWarp * width_bytes, kSectorBytes, kLineBytes);
  if (arch.sm < 30 && op == Op::load) return std::min(kWarpSize * width_bytes, kLineBytes);
  return kSectorBytes;
}

}  // namespace coalcheck
