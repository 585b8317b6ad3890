// The layout of a request: its active lanes, and each lane's distance from the lowest address.
//
// An instruction's next request nearly always has the same layout at a new base address. So each load and
// store caches its layout. One vector comparison confirms it, and then only the two ends need bounds checks.
#pragma once

#include <algorithm>
#include <atomic>

#include "simulate/machine/lane_bits.h"

namespace coalcheck::simulate {

class alignas(64) LaneLayout {
 public:
  // Lanes move data in groups of this many, which lie in one row of a block whose width is a multiple of 8.
  static constexpr uint32_t kGroupLanes = 8;

  enum class Kind : uint8_t {
    any,
    alike,        // All lanes are active, and the lanes of each group share one address.
    consecutive,  // All lanes are active, and the lanes of each group access consecutive elements.
  };

  // Returns whether these addresses have the cached layout, and updates `lowest` to match them.
  template <class Address>
  bool follow(const Lanes<Address>& addresses, LaneMask active) {
    if (active != active_) return false;
    const Address candidate = addresses[lowest_lane_];
    const auto difference = [&](uint32_t lane) -> Address {
      if constexpr (sizeof(Address) == 8) return (addresses[lane] - wide_distances[lane]) ^ candidate;
      return (addresses[lane] - distances[lane]) ^ candidate;
    };
    Address differences = 0;
    if (active == kAllLanes) {
      for (uint32_t lane = 0; lane < kWarpSize; ++lane) differences |= difference(lane);
    } else {
      for (uint32_t lane = 0; lane < kWarpSize; ++lane) {
        differences |= difference(lane) & spread<Address>(active, lane);
      }
    }
    lowest = candidate;
    return differences == 0;
  }

  // Caches the layout of the active lanes, which access `size_bytes` each. Returns false, and clears the
  // cache, if they are misaligned to each other or too far apart for `distances`.
  template <class Address>
  bool learn(const Lanes<Address>& addresses, LaneMask active, uint32_t size_bytes) {
    // Measure from kFarthestBytes below the first active lane, so that no distance is negative.
    const Address first = addresses[*EachLane{active}];
    Address bits = 0;
    for (uint32_t lane = 0; lane < kWarpSize; ++lane) {
      const Address distance = ((addresses[lane] - first) & spread<Address>(active, lane)) + kFarthestBytes;
      distances[lane] = static_cast<uint32_t>(distance);
      bits |= distance;
    }
    active_ = bits < 2 * kFarthestBytes && (bits & (size_bytes - 1)) == 0 ? active : 0;
    if (active_ == 0) return false;

    uint32_t nearest = ~0U;
    uint32_t farthest = 0;
    for (const uint32_t distance : distances) {
      nearest = std::min(nearest, distance);
      farthest = std::max(farthest, distance);
    }
    const LaneMask at_nearest = lanes_where([&](uint32_t lane) { return distances[lane] == nearest; });
    lowest_lane_ = *EachLane{at_nearest & active};
    for (uint32_t lane = 0; lane < kWarpSize; ++lane) {
      distances[lane] = (distances[lane] - nearest) & spread<uint32_t>(active, lane);
      wide_distances[lane] = distances[lane];
    }
    lowest = addresses[lowest_lane_];
    span_bytes = farthest - nearest + size_bytes;
    number = new_number();
    kind = active != kAllLanes          ? Kind::any
           : groups_step_by(0)          ? Kind::alike
           : groups_step_by(size_bytes) ? Kind::consecutive
                                        : Kind::any;
    return true;
  }

  Lanes<uint32_t> distances{};       // Bytes from the lowest address. Zero for inactive lanes.
  Lanes<uint64_t> wide_distances{};  // `distances`, widened to 64 bits.
  uint64_t lowest = 0;               // The address register's value in the lowest lane.
  uint64_t pass = 0;                 // The Warp::pass in which the layout was last confirmed.
  uint64_t number = 0;               // Identifies the layout, uniquely within the process.
  uint32_t span_bytes = 0;           // From the lowest address to the end of the highest access.
  Kind kind = Kind::any;

 private:
  static constexpr uint32_t kFarthestBytes = 1U << 29;

  static uint64_t new_number() {
    constexpr uint64_t kBatch = 1 << 20;  // Threads take numbers in batches, to avoid contention.
    static std::atomic<uint64_t> batches = 1;
    thread_local uint64_t next = 0;
    if (next % kBatch == 0) next = batches++ * kBatch;
    return next++;
  }

  bool groups_step_by(uint32_t step_bytes) const {
    for (uint32_t lane = 1; lane < kWarpSize; ++lane) {
      if (lane % kGroupLanes != 0 && distances[lane] - distances[lane - 1] != step_bytes) return false;
    }
    return true;
  }

  LaneMask active_ = 0;
  uint32_t lowest_lane_ = 0;
};

}  // namespace coalcheck::simulate
