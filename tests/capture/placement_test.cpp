#include "capture/placement.h"

#include <gmock/gmock.h>

#include "support/error.h"

namespace coalcheck::capture {
namespace {

constexpr uint64_t kMemoryBytes = 1 << 30;

const launch::Launch kLaunch{.buffers = {{.name = "sized", .size_bytes = 1000}, {.name = "bare"}}};

simulate::Outcome outcome(uint64_t extent_bytes, uint64_t blocks_counted = 8) {
  return {.result = {.coverage = {Coverage::Unit::blocks, blocks_counted, 8}},
          .extents_bytes = {4, extent_bytes},
          .written = {false, true}};
}

TEST(Placement, GivesABareBufferItsExtentAndAlignsBoth) {
  const simulate::Outcome exact = outcome(5001);
  const Placement placement = place_buffers(kLaunch, &exact, kMemoryBytes);
  EXPECT_EQ(placement.sizes, Placement::Sizes::known);
  EXPECT_EQ(placement.slots.at(0).size_bytes, 1000);
  EXPECT_FALSE(placement.slots.at(0).written);
  const Placement::Slot bare = placement.slots.at(1);
  EXPECT_EQ(bare.size_bytes, 5001);
  EXPECT_GE(bare.offset_bytes, 1000);
  EXPECT_EQ(bare.offset_bytes % 256, 0);
  EXPECT_GE(placement.total_bytes, bare.offset_bytes + bare.size_bytes);
}

TEST(Placement, AddsSlackToASampledExtentOnly) {
  const simulate::Outcome sampled = outcome(10 << 20, 1);
  const Placement placement = place_buffers(kLaunch, &sampled, kMemoryBytes);
  EXPECT_EQ(placement.sizes, Placement::Sizes::from_sample);
  EXPECT_EQ(placement.slots.at(0).size_bytes, 1000);
  EXPECT_GE(placement.slots.at(1).size_bytes, 20 << 20);
}

TEST(Placement, KeepsSlackAndGuessesWithinTheMemory) {
  const simulate::Outcome sampled = outcome(900 << 20, 1);
  EXPECT_LE(place_buffers(kLaunch, &sampled, kMemoryBytes).total_bytes, kMemoryBytes);
  launch::Launch large = kLaunch;
  large.grid = {1 << 30, 65535, 65535};
  const Placement guessed = place_buffers(large, nullptr, kMemoryBytes);
  EXPECT_EQ(guessed.sizes, Placement::Sizes::guessed);
  EXPECT_THAT(guessed.total_bytes, testing::AllOf(testing::Gt(100 << 20), testing::Le(kMemoryBytes)));
}

TEST(Placement, RefusesBuffersPastTheMemoryEvenIfTheirSumOverflows) {
  const simulate::Outcome too_far = outcome(kMemoryBytes);
  EXPECT_THROW(place_buffers(kLaunch, &too_far, kMemoryBytes), BadInput);
  const launch::Buffer half{.size_bytes = uint64_t{1} << 63};
  EXPECT_THROW(require_fit({.buffers = {half, half}}, kMemoryBytes), BadInput);
}

}  // namespace
}  // namespace coalcheck::capture
