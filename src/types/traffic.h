// What requests cost, beside the least that they could. types/rules.h counts one request; these are sums.
#pragma once

#include <array>
#include <compare>
#include <cstdint>

#include "types/enum_names.h"
#include "types/request.h"

namespace coalcheck {

// What a memory instruction does.
enum class Op { load, store, atomic };
template <>
inline constexpr std::array kNames<Op> = {"load", "store", "atomic"};

// An access to constant memory has a row only if missing data decides its cost. Its wavefronts are the
// distinct addresses of each request.
enum class Space { global, shared, constant };
template <>
inline constexpr std::array kNames<Space> = {"global", "shared", "constant"};

// A compute capability, as the NN of sm_NN.
struct Arch {
  uint32_t sm = 90;
  auto operator<=>(const Arch&) const = default;
};

// No minimum is ever above its count, so the excesses cannot be negative.
struct Traffic {
  uint64_t requests = 0;
  // Global memory.
  uint64_t sectors = 0;
  uint64_t ideal_sectors = 0;
  // Global memory under the rules of the result's `arch`. From sm_60 on these restate the sectors.
  std::array<uint64_t, 3> transactions_by_size{};  // Of 32, 64 and 128 B.
  uint64_t ideal_bytes = 0;
  // Shared memory.
  uint64_t wavefronts = 0;
  uint64_t ideal_wavefronts = 0;

  // Global traffic on sm_60 and later.
  static Traffic of_sectors(uint64_t requests, uint64_t sectors, uint64_t ideal_sectors) {
    return {requests, sectors, ideal_sectors, {sectors, 0, 0}, ideal_sectors * kSectorBytes};
  }

  // For counts of a part of a launch, on sm_60 and later.
  Traffic times(double factor) const {
    const auto scale = [=](uint64_t count) {
      return static_cast<uint64_t>(static_cast<double>(count) * factor);
    };
    Traffic product = of_sectors(scale(requests), scale(sectors), scale(ideal_sectors));
    product.wavefronts = scale(wavefronts);
    product.ideal_wavefronts = scale(ideal_wavefronts);
    return product;
  }

  uint64_t transactions() const {
    return transactions_by_size[0] + transactions_by_size[1] + transactions_by_size[2];
  }
  uint64_t moved_bytes() const {
    return 32 * transactions_by_size[0] + 64 * transactions_by_size[1] + 128 * transactions_by_size[2];
  }
  uint64_t excess_bytes() const { return moved_bytes() - ideal_bytes; }
  uint64_t excess_wavefronts() const { return wavefronts - ideal_wavefronts; }
  Traffic& operator+=(const Traffic& other) {
    requests += other.requests;
    sectors += other.sectors;
    ideal_sectors += other.ideal_sectors;
    // A loop here would send each request's counts through memory, which slows counting by a tenth.
    transactions_by_size[0] += other.transactions_by_size[0];
    transactions_by_size[1] += other.transactions_by_size[1];
    transactions_by_size[2] += other.transactions_by_size[2];
    ideal_bytes += other.ideal_bytes;
    wavefronts += other.wavefronts;
    ideal_wavefronts += other.ideal_wavefronts;
    return *this;
  }
  bool operator==(const Traffic&) const = default;
};

}  // namespace coalcheck
