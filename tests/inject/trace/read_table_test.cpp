#include "inject/trace/read_table.h"

#include <gmock/gmock.h>

namespace coalcheck::inject {
namespace {

namespace trace = gpu::trace;
using testing::ElementsAre;
using testing::Field;
using testing::SizeIs;

constexpr uint64_t kBuffer = 0x7f00'0000'0000;

// A table as the patch leaves it, with one instruction: three requests of 4 B, one of them half a warp's.
class ReadTable : public testing::Test {
 protected:
  static constexpr uint32_t kEntry = 2;

  ReadTable() {
    memory_.entries[kEntry] = {.pc = 0x1040, .width_bytes = 4, .flags = trace::kReads | trace::kWrites};
    memory_.tallies[kEntry] = {
        .requests = 3, .spared_sectors = 2, .excess_sectors = 5, .first_address = kBuffer};
    allocations_.add(kBuffer, 1 << 20, Allocation::Kind::device);
  }

  void sample(uint32_t role, uint32_t warp, uint32_t excess_sectors, uint64_t start = kBuffer) {
    trace::Sample& sample = samples_.emplace_back(trace::Sample{
        .entry = kEntry, .role = role, .active = kAllLanes, .excess_sectors = excess_sectors, .warp = warp});
    for (uint32_t lane = 0; lane < kWarpSize; ++lane) sample.addresses[lane] = start + 8 * lane;
  }

  Counts counts() {
    memory_.table.samples = samples_.data();
    memory_.table.sample_capacity = samples_.size();
    memory_.table.samples_taken = samples_.size() + 1;  // As after a race for the last.
    return read_table(
        memory_.table, allocations_, [](uint64_t pc) { return Place{.offset = pc - 0x1000}; },
        [&](const Place&) { return bypasses_l1_; });
  }

  MeasuredAccess access() { return counts().accesses.at(0).second; }

  struct {
    trace::Table table{.capacity = 4};
    trace::Entry entries[4]{};
    trace::Tally tallies[4]{};
  } memory_;
  std::vector<trace::Sample> samples_;
  Allocations allocations_;
  bool bypasses_l1_ = false;
};

auto of_warp(uint32_t warp) { return Field(&Request::warp, warp); }

TEST_F(ReadTable, TalliesBecomeTraffic) {
  memory_.table.overflowed = 1;
  ASSERT_THAT(counts().accesses, SizeIs(1));
  EXPECT_EQ(counts().accesses[0].first.offset, 0x40);
  EXPECT_EQ(counts().caveats, kTableFull);
  EXPECT_EQ(access().op, Op::atomic);
  EXPECT_EQ(access().buffer, "device#1 (1 MiB)");
  EXPECT_EQ(access().traffic, Traffic::of_sectors(3, 15, 10));
}

TEST_F(ReadTable, TheWorstComesFirstAndThenTheOriginsFamily) {
  sample(trace::kFamilySize, 5, 4);
  sample(trace::kOutlier, 7, 5, kBuffer + 4);
  sample(trace::kSecondVisit, 0, 4, kBuffer + 512);
  sample(trace::kWarpGroup, 0, 4, kBuffer + 256);
  const std::vector<Request> samples = access().samples;
  ASSERT_THAT(samples, ElementsAre(of_warp(7), of_warp(0), of_warp(0)));
  EXPECT_EQ(samples[0].visit, Request::kUnknownVisit);
  EXPECT_EQ(samples[1].addresses[1], 264);
  EXPECT_EQ(samples[2].visit, 1);
  EXPECT_EQ(access().buffer, "device#1 (1 MiB)");
}

TEST_F(ReadTable, TheFirstComersFamilyStandsInForTheOrigins) {
  sample(trace::kFamilySize + 1, 4, 4);
  sample(trace::kFamilySize, 5, 4);
  sample(trace::kNextBlock, 0, 4);
  EXPECT_THAT(access().samples, ElementsAre(of_warp(5), of_warp(4)));
}

TEST_F(ReadTable, SamplesStayInTheAllocationOfTheWorst) {
  allocations_.add(0x1000, 4096, Allocation::Kind::pinned_host);
  sample(trace::kWarpGroup, 0, 4, 0x1000);
  sample(trace::kWarpGroup + 1, 1, 4);
  EXPECT_TRUE(access().pinned_host);
  EXPECT_THAT(access().samples, ElementsAre(of_warp(0)));

  samples_[0].addresses[9] = kBuffer;
  EXPECT_EQ(access().buffer, "");
  EXPECT_EQ(access().samples.at(0).addresses[0], 0x1000);
}

TEST_F(ReadTable, SharedMemoryHasWavefrontsAndNoAllocation) {
  memory_.entries[kEntry].pc += trace::kInShared;
  sample(trace::kWarpGroup, 0, 1, 1024);
  EXPECT_EQ(counts().accesses.at(0).first.offset, 0x40);
  EXPECT_EQ(access().traffic, (Traffic{.requests = 3, .wavefronts = 15, .ideal_wavefronts = 10}));
  EXPECT_EQ(access().buffer, "");
  EXPECT_EQ(access().samples.at(0).addresses[1], 1032);
}

TEST_F(ReadTable, OnlyACopyThatBypassesL1PaysForWhereItLands) {
  memory_.entries[kEntry] = {.pc = 0x1040, .width_bytes = 16, .flags = trace::kReads | trace::kCopies};
  memory_.entries[kEntry + 1] = memory_.entries[kEntry];
  memory_.entries[kEntry + 1].pc += trace::kIfBypassing;
  memory_.tallies[kEntry] = {.requests = 1};
  memory_.tallies[kEntry + 1] = {.requests = 1, .excess_sectors = 16};
  ASSERT_THAT(counts().accesses, SizeIs(1));
  EXPECT_EQ(access().traffic, Traffic::of_sectors(1, 16, 16));
  bypasses_l1_ = true;
  EXPECT_EQ(access().traffic, Traffic::of_sectors(1, 32, 16));
  EXPECT_TRUE(access().splits_sectors);
}

TEST(Allocations, ANewOneReplacesThoseThatItOverlaps) {
  Allocations allocations;
  for (const uint64_t start : {0, 100, 200}) allocations.add(start, 100, Allocation::Kind::device);
  allocations.add(150, 50, Allocation::Kind::managed);
  EXPECT_EQ(allocations.find(99)->name(), "device#1 (100 B)");
  EXPECT_FALSE(allocations.find(100));
  EXPECT_EQ(allocations.find(150)->name(), "managed#1 (50 B)");
  EXPECT_EQ(allocations.find(200)->name(), "device#3 (100 B)");
  EXPECT_FALSE(allocations.find(300));
}

TEST_F(ReadTable, ALaunchThatWasCutShortIsScaledByTheBlocksThatStarted) {
  EXPECT_EQ(requests_in(memory_.table), 3);
  memory_.table.last_block = 24;
  Counts scaled = counts();
  extrapolate(scaled, memory_.table, {50, 2, 1});
  EXPECT_EQ(scaled.accesses.at(0).second.traffic.requests, 12);
  EXPECT_EQ(scaled.accesses.at(0).second.traffic.sectors, 4 * access().traffic.sectors);
  EXPECT_EQ(scaled.caveats, kCutShort);
}

}  // namespace
}  // namespace coalcheck::inject
