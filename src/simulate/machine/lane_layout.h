// The layout of a request: its active lanes, and each lane's distance from the lowest address.
//
// An instruction's next request nearly always has the same layout at a new base address. So each load and
// store caches its layout. One vector comparison of the address's key confirms it, and then only the two ends
// need bounds checks.
#pragma once

#include <algorithm>
#include <atomic>

#include "simulate/machine/lane_bits.h"
#include "simulate/machine/registers.h"

namespace coalcheck::simulate {

class alignas(64) LaneLayout {
 public:
  // Lanes move data in groups of this many, which lie in one row of a block whose width is a multiple of 8.
  static constexpr uint32_t kGroupLanes = 8;

  enum class Kind : uint8_t {
    any,
    alike,        // All lanes are active, and the lanes of each group share one address.
    consecutive,  // All lanes are active, and the lanes of each group access consecutive elements.
    dense,        // The same for the whole warp.
  };

  void set_key(const AddressKey& key, Home home) {
    key_home_ = home;
    key_is_wide_ = key.width == Width::wide;
    key_bias_ = key.is_signed ? 1U << 31 : 0;
    scale_ = key.scale;
  }

  // Returns whether the keys still give the cached layout, and updates `lowest` to match them.
  bool follow(Registers& registers, LaneMask active) {
    if (active != active_) return false;
    if (key_is_wide_) return follow_keys(registers.lanes<uint64_t>(key_home_), wide_key_distances_, active);
    const Lanes<uint32_t>& keys = registers.lanes<uint32_t>(key_home_);
    // If the keys wrap around between two lanes, their addresses are far apart.
    return (keys[lowest_lane] ^ key_bias_) <= ~farthest_key_ && follow_keys(keys, key_distances_, active);
  }

  // Caches the layout of the active lanes, which access `size_bytes` each. Returns false, and clears the
  // cache, if they are misaligned to each other or too far apart for `distances`.
  template <class Address>
  bool learn(Registers& registers, const Lanes<Address>& addresses, LaneMask active, uint32_t size_bytes) {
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
    lowest_lane = *EachLane{at_nearest & active};
    for (uint32_t lane = 0; lane < kWarpSize; ++lane) {
      distances[lane] = (distances[lane] - nearest) & spread<uint32_t>(active, lane);
      wide_distances[lane] = distances[lane];
    }
    if (key_is_wide_) {
      learn_keys(registers.lanes<uint64_t>(key_home_), wide_key_distances_);
    } else {
      learn_keys(registers.lanes<uint32_t>(key_home_), key_distances_);
      farthest_key_ = std::ranges::max(key_distances_);
    }
    span_bytes = farthest - nearest + size_bytes;
    const uint32_t step_bytes = distances[1];
    const bool is_even = active == kAllLanes && steps_by(step_bytes, kWarpSize);
    number = is_even ? ~uint64_t{step_bytes} : new_number();
    kind = active != kAllLanes                   ? Kind::any
           : is_even && step_bytes == size_bytes ? Kind::dense
           : steps_by(0, kGroupLanes)            ? Kind::alike
           : steps_by(size_bytes, kGroupLanes)   ? Kind::consecutive
                                                 : Kind::any;
    return true;
  }

  Lanes<uint32_t> distances{};       // Bytes from the lowest address. Zero for inactive lanes.
  Lanes<uint64_t> wide_distances{};  // `distances`, widened to 64 bits.
  uint64_t lowest = 0;               // Moves as the lowest address does, from any origin.
  uint64_t pass = 0;                 // The Warp::pass in which the layout was last confirmed.
  uint64_t number = 0;               // No other layout in the process has it.
  uint32_t span_bytes = 0;           // From the lowest address to the end of the highest access.
  uint32_t lowest_lane = 0;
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

  template <class Key>
  void set_lowest(Key key) {
    lowest = (sizeof(Key) == 8 ? key : key ^ key_bias_) * scale_;
  }

  template <class Key>
  void learn_keys(const Lanes<Key>& keys, Lanes<Key>& key_distances) {
    const Key first = keys[lowest_lane];
    const LaneMask active = active_;
    COALCHECK_INDEPENDENT_ITERATIONS
    for (uint32_t lane = 0; lane < kWarpSize; ++lane) {
      key_distances[lane] = (keys[lane] - first) & spread<Key>(active, lane);
    }
    set_lowest(first);
  }

  template <class Key>
  bool follow_keys(const Lanes<Key>& keys, const Lanes<Key>& key_distances, LaneMask active) {
    const Key first = keys[lowest_lane];
    const auto difference = [&](uint32_t lane) -> Key { return (keys[lane] - key_distances[lane]) ^ first; };
    Key differences = 0;
    if (active == kAllLanes) {
      for (uint32_t lane = 0; lane < kWarpSize; ++lane) differences |= difference(lane);
    } else {
      for (uint32_t lane = 0; lane < kWarpSize; ++lane) {
        differences |= difference(lane) & spread<Key>(active, lane);
      }
    }
    set_lowest(first);
    return differences == 0;
  }

  // Whether the distance rises by this from lane to lane, within each run of so many lanes.
  bool steps_by(uint32_t step_bytes, uint32_t run_lanes) const {
    uint32_t differences = 0;
    for (uint32_t lane = 0; lane < kWarpSize; lane += kGroupLanes) {
      const uint32_t first = lane - lane % run_lanes;
      const uint32_t start = distances[first] + (lane - first) * step_bytes;
      for (uint32_t within = 0; within < kGroupLanes; ++within) {
        differences |= distances[lane + within] ^ (start + within * step_bytes);
      }
    }
    return differences == 0;
  }

  bool key_is_wide_ = false;
  LaneMask active_ = 0;
  Home key_home_{};
  uint32_t key_bias_ = 0;  // Makes a signed word rise as an unsigned one does.
  uint32_t farthest_key_ = 0;
  uint64_t scale_ = 1;
  // From the key of the lowest lane. Only the one of the key's width is used.
  alignas(64) Lanes<uint32_t> key_distances_{};
  Lanes<uint64_t> wide_key_distances_{};
};

}  // namespace coalcheck::simulate
