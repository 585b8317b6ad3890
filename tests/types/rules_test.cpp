#include "types/rules.h"

#include <fmt/ranges.h>
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <algorithm>
#include <set>

namespace coalcheck {
namespace {

using AddressOf = uint64_t (*)(uint64_t lane);

Lanes<uint64_t> lanes_of(AddressOf address_of) {
  Lanes<uint64_t> addresses;
  for (uint32_t lane = 0; lane < kWarpSize; ++lane) addresses[lane] = address_of(lane);
  return addresses;
}

std::string transactions(const Traffic& traffic) {
  std::vector<std::string> parts;
  for (const int size : {2, 1, 0}) {
    if (traffic.transactions_by_size[size] != 0) {
      parts.push_back(fmt::format("{}x{}", traffic.transactions_by_size[size], 32 << size));
    }
  }
  return fmt::to_string(fmt::join(parts, "+"));
}

TEST(Generations, EveryCellOfTheTable) {
  struct Row {
    uint32_t width_bytes;
    AddressOf address_of;
    std::array<const char*, 5> cells;
  };
  const std::vector<Row> rows = {
      {4, [](uint64_t t) { return 4 * t; }, {"2x64", "2x64", "1x128", "4x32", "4x32"}},
      {4,
       [](uint64_t t) { return 4 * (t % 16 < 2 ? t ^ 1 : t); },
       {"32x32", "2x64", "1x128", "4x32", "4x32"}},
      {4, [](uint64_t t) { return 4 + 4 * t; }, {"32x32", "1x128+1x64+1x32", "2x128", "5x32", "5x32"}},
      {1, [](uint64_t t) { return t; }, {"32x32", "2x32", "1x128", "1x32", "1x32"}},
      {4, [](uint64_t t) { return 0 * t; }, {"32x32", "2x32", "1x128", "1x32", "1x32"}},
      {8, [](uint64_t t) { return 8 * t; }, {"2x128", "2x128", "2x128", "8x32", "8x32"}},
      {8, [](uint64_t t) { return 8 + 8 * t; }, {"32x32", "2x128+2x32", "4x128", "10x32", "9x32"}},
  };
  const std::array<std::vector<uint32_t>, 5> columns = {
      {{10, 11}, {12, 13}, {20, 21}, {30, 35, 50, 52}, {60, 90, 120}}};
  for (size_t row = 0; row < rows.size(); ++row) {
    for (size_t column = 0; column < columns.size(); ++column) {
      for (const uint32_t sm : columns[column]) {
        const Traffic traffic =
            global_traffic(lanes_of(rows[row].address_of), kAllLanes, rows[row].width_bytes, Op::load, {sm});
        EXPECT_EQ(transactions(traffic), rows[row].cells[column]) << "row " << row << ", sm_" << sm;
      }
    }
  }
}

TEST(Generations, TheMinimumIsThatOfPackedLanes) {
  const Lanes<uint64_t> bytes = lanes_of([](uint64_t t) { return t; });
  EXPECT_EQ(global_traffic(bytes, kAllLanes, 1, Op::load, {11}).ideal_bytes, 64U);
  EXPECT_EQ(global_traffic(bytes, kAllLanes, 1, Op::load, {20}).excess_bytes(), 0U);
  EXPECT_EQ(transactions(global_traffic(bytes, kAllLanes, 1, Op::store, {20})), "1x32");
}

TEST(Banks, WideAccessesTakeSeveralWavefronts) {
  const auto wavefronts = [](uint32_t width_bytes, AddressOf address_of) {
    const Traffic traffic = shared_traffic(lanes_of(address_of), kAllLanes, width_bytes, Op::load);
    return std::pair<int, int>(traffic.wavefronts, traffic.ideal_wavefronts);
  };
  EXPECT_EQ(wavefronts(4, [](uint64_t t) { return 128 * t; }), std::pair(32, 1));
  EXPECT_EQ(wavefronts(4, [](uint64_t t) { return 132 * t; }), std::pair(1, 1));
  EXPECT_EQ(wavefronts(1, [](uint64_t t) { return t; }), std::pair(1, 1));
  EXPECT_EQ(wavefronts(8, [](uint64_t t) { return 8 * t; }), std::pair(2, 2));
  EXPECT_EQ(wavefronts(16, [](uint64_t t) { return 32 * t; }), std::pair(8, 4));
}

// These are CUPTI's figures on an H200.
TEST(Banks, WideAccessesAndAtomicsCostWhatWasMeasured) {
  const auto cost = [](AddressOf element_of, LaneMask active, uint32_t width_bytes, Op op) {
    Lanes<uint64_t> addresses = lanes_of(element_of);
    for (uint64_t& address : addresses) address *= width_bytes;
    const Traffic traffic = shared_traffic(addresses, active, width_bytes, op);
    return fmt::format("{}/{}", traffic.wavefronts, traffic.ideal_wavefronts);
  };
  const auto expect = [&](AddressOf element_of, LaneMask active, const std::string& costs) {
    EXPECT_EQ(fmt::format("{} {} {} {} {}", cost(element_of, active, 8, Op::load),
                          cost(element_of, active, 16, Op::load), cost(element_of, active, 8, Op::store),
                          cost(element_of, active, 16, Op::store), cost(element_of, active, 4, Op::atomic)),
              costs);
  };
  expect([](uint64_t t) { return t / 2; }, kAllLanes, "1/1 2/2 2/2 4/4 2/1");
  expect([](uint64_t t) { return t % 4; }, kAllLanes, "2/2 4/4 2/2 4/4 8/1");
  expect([](uint64_t t) { return t / 2 * 2; }, kAllLanes, "2/2 4/4 2/2 4/4 2/1");
  expect([](uint64_t t) { return t % 2 * 8; }, kAllLanes, "1/1 8/4 2/2 8/4 16/1");
  expect([](uint64_t t) { return t % 2 * 16; }, kAllLanes, "4/2 8/4 4/2 8/4 16/1");
  expect([](uint64_t t) { return t < 16 ? t / 2 : t; }, kAllLanes, "2/2 3/3 2/2 4/4 2/1");
  expect([](uint64_t t) { return t / 2; }, 0x55555555, "1/1 2/2 2/1 4/2 1/1");
  expect([](uint64_t t) { return t; }, 0x01010101, "2/1 4/1 2/1 4/1 1/1");
  expect([](uint64_t) { return uint64_t{0}; }, 0x01010101, "1/1 1/1 2/1 4/1 4/1");
}

RC_GTEST_PROP(Sectors, AreTheDistinctOnesAndNeverBelowTheMinimum,
              (Lanes<uint16_t> words, bool sorted, bool all)) {
  const LaneMask active = all ? kAllLanes : *rc::gen::nonZero<LaneMask>();
  const uint32_t width_bytes = *rc::gen::element(1U, 2U, 4U, 8U, 16U);
  if (sorted) std::ranges::sort(words);
  Lanes<uint64_t> addresses{};
  std::set<uint64_t> sectors;
  for (const uint32_t lane : EachLane{active}) {
    addresses[lane] = uint64_t{words[lane]} * width_bytes;
    sectors.insert(addresses[lane] / kSectorBytes);
  }
  const Traffic traffic =
      global_traffic(addresses, active, width_bytes, Op::load, {*rc::gen::element(11U, 13U, 20U, 35U, 90U)});
  RC_ASSERT(traffic.sectors == sectors.size());
  RC_ASSERT(traffic.ideal_sectors <= traffic.sectors);
  RC_ASSERT(traffic.ideal_bytes <= traffic.moved_bytes());
  RC_ASSERT(traffic.moved_bytes() >= traffic.sectors * kSectorBytes);
}

}  // namespace
}  // namespace coalcheck
