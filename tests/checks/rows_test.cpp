#include "harness/harness.h"

#include "types/rules.h"

namespace coalcheck::checks {
namespace {

using testing::ElementsAre;
using testing::EndsWith;
using testing::SizeIs;

MeasuredAccess load(uint64_t offset, uint64_t step_bytes, uint32_t line = 0) {
  Request request{.active = kAllLanes};
  for (uint32_t lane = 0; lane < kWarpSize; ++lane) {
    request.addresses[lane] = (offset << 16) + lane * step_bytes;
  }
  return {.source = {"k.cu", line},
          .instruction_offset = offset,
          .width_bytes = 4,
          .traffic = global_traffic(request.addresses, kAllLanes, 4, Op::load, {}),
          .samples = {request}};
}

TEST(Rows, LikeInstructionsWithoutALineBecomeOne) {
  const MeasuredLaunch launch{.block = {32},
                              .via = Via::trace,
                              .accesses = {load(0x10, 32, 7), load(0x20, 8), load(0x50, 32), load(0x30, 32)}};
  const Result result = test::judged(launch);
  ASSERT_THAT(result.accesses, SizeIs(3));
  EXPECT_EQ(result.accesses[0].instruction_offset, 0x30);
  EXPECT_THAT(result.accesses[0].evidence, EndsWith("This row sums 2 such instructions, the last at 0x50."));
  EXPECT_THAT(result.accesses[0].measured, ElementsAre(2, 3));
  EXPECT_THAT(result.accesses[1].measured, ElementsAre(0));
  EXPECT_EQ(result.global_traffic(), global_total(launch.accesses));
}

TEST(Rows, CallersOfOneHelperStayApart) {
  MeasuredLaunch launch{.block = {32}, .accesses = {load(1, 32, 3), load(2, 32, 3), load(3, 32, 3)}};
  launch.accesses[0].callers = launch.accesses[2].callers = {{"k.cu", 8}};
  launch.accesses[1].callers = {{"k.cu", 9}};
  const Result result = test::judged(launch);
  ASSERT_THAT(result.accesses, SizeIs(2));
  EXPECT_THAT(result.accesses[0].measured, ElementsAre(0, 2));
  EXPECT_THAT(result.accesses[1].stack, ElementsAre(SourceLine{"k.cu", 3}, SourceLine{"k.cu", 9}));
}

}  // namespace
}  // namespace coalcheck::checks
