#include "simulate/machine/aliases.h"

#include <gtest/gtest.h>

#include <random>

#include "simulate/machine/address_space.h"

namespace coalcheck::simulate {
namespace {

// Numbers are reused, and the range is gone through many times over.
TEST(Aliases, LeadToTheirOwnRegionsAndLeaveRoomForATag) {
  constexpr uint32_t kRegions = 3000;
  constexpr uint64_t kStrayBytes = 1 << 20;
  std::mt19937_64 random(1);
  Aliases aliases;
  std::vector<uint64_t> sizes_bytes(kRegions);
  for (int round = 0; round < 100'000; ++round) {
    const auto region = static_cast<uint32_t>(random() % kRegions);
    aliases.assign(region, sizes_bytes[region] = random() % (uint64_t{1} << random() % 33));
  }
  for (uint32_t region = 0; region < kRegions; ++region) {
    EXPECT_EQ(aliases.of(region) >> 47, 0U);
    for (const uint64_t offset : {uint64_t{0}, -kStrayBytes, sizes_bytes[region] + kStrayBytes}) {
      EXPECT_EQ(aliases.translate(aliases.of(region) + offset), region_address(region) + offset);
    }
  }
}

TEST(Aliases, HoldAMillionSmallAllocations) {
  constexpr uint32_t kRegions = 1'000'000;
  Aliases aliases;
  for (uint32_t region = 0; region < kRegions; ++region) aliases.assign(region, 256);
  EXPECT_EQ(aliases.translate(aliases.of(kRegions - 1)), region_address(kRegions - 1));
}

}  // namespace
}  // namespace coalcheck::simulate
