// A request is one warp executing one memory instruction.
#pragma once

#include <array>
#include <bit>
#include <compare>
#include <cstdint>

namespace coalcheck {

inline constexpr uint32_t kWarpSize = 32;
inline constexpr uint32_t kSectorBytes = 32;
inline constexpr uint32_t kBanks = 32;
inline constexpr uint32_t kBankBytes = 4;
// What a block may have of shared memory without asking the driver for more.
inline constexpr uint32_t kStaticSharedBytes = 48 << 10;

using LaneMask = uint32_t;
inline constexpr LaneMask kAllLanes = ~LaneMask{0};

template <class T>
using Lanes = std::array<T, kWarpSize>;

// The lanes of a mask, lowest first: `for (uint32_t lane : EachLane{mask})`.
struct EachLane {
  LaneMask mask;

  EachLane begin() const { return *this; }
  static EachLane end() { return {0}; }
  uint32_t operator*() const { return std::countr_zero(mask); }
  void operator++() { mask &= mask - 1; }
  bool operator==(const EachLane&) const = default;
};

struct Dim3 {
  uint32_t x = 1, y = 1, z = 1;

  uint64_t volume() const { return uint64_t{x} * y * z; }
  // The coordinates of the `linear`th thread or block of this extent, x fastest, and back.
  Dim3 coordinates(uint64_t linear) const {
    return {static_cast<uint32_t>(linear % x), static_cast<uint32_t>(linear / x % y),
            static_cast<uint32_t>(linear / x / y)};
  }
  uint64_t linear(Dim3 at) const { return (uint64_t{at.z} * y + at.y) * x + at.x; }
  auto operator<=>(const Dim3&) const = default;
};

struct Request {
  static constexpr uint32_t kUnknownVisit = ~uint32_t{0};  // A GPU keeps track of only some warps' visits.

  Dim3 block{0, 0, 0};  // blockIdx
  uint32_t warp = 0;    // Within the block: lane k is thread `warp * 32 + k`.
  uint32_t visit = 0;   // How often this warp had executed the instruction before.
  LaneMask active = 0;
  // Bytes from an origin that all samples of a buffer share, which is at least 256 B-aligned, or from the
  // start of shared memory. Zero for inactive lanes.
  Lanes<uint64_t> addresses{};

  bool same_visit(const Request& other) const { return visit == other.visit && visit != kUnknownVisit; }
  bool operator==(const Request&) const = default;
};

}  // namespace coalcheck
