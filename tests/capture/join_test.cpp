#include "capture/join.h"

#include <gmock/gmock.h>

#include "types/omission_kind.h"

namespace coalcheck::capture {
namespace {

using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

// A load of 4 B a lane, whose requests take `sectors` each.
MeasuredAccess load(uint32_t line, uint64_t requests, uint64_t sectors) {
  return {.source = {"k.cu", line},
          .width_bytes = 4,
          .traffic = Traffic::of_sectors(requests, requests * sectors, requests * 4)};
}

MeasuredAccess from(const std::string& buffer, MeasuredAccess access) {
  access.buffer = buffer;
  access.source.column = 7;
  access.samples.emplace_back();
  return access;
}

MeasuredLaunch joined(std::vector<MeasuredAccess> measured, std::vector<MeasuredAccess> computed,
                      uint64_t blocks_counted = 8) {
  return join({.accesses = std::move(measured)},
              {.coverage = {Coverage::Unit::blocks, blocks_counted, 8}, .accesses = std::move(computed)});
}

std::vector<std::string> buffers(const MeasuredLaunch& result) {
  std::vector<std::string> names;
  names.reserve(result.accesses.size());
  for (const MeasuredAccess& access : result.accesses) names.push_back(access.buffer);
  return names;
}

TEST(Join, KeepsAConstantLoadThatOnlyTheCpuSees) {
  MeasuredAccess constant = from("table", load(5, 64, 1));
  constant.space = Space::constant;
  constant.missing_data = {"index"};
  const MeasuredLaunch result = joined({load(4, 64, 4)}, {from("index", load(4, 64, 4)), constant});
  EXPECT_THAT(buffers(result), ElementsAre("index", "table"));
  EXPECT_THAT(result.notes, IsEmpty());
}

TEST(Join, KeepsTheCallersOfAHelperApart) {
  const auto called_at = [](uint32_t line, MeasuredAccess access) {
    access.callers = {{"k.cu", line}};
    return access;
  };
  const MeasuredLaunch result =
      joined({called_at(21, load(3, 10, 8)), called_at(20, load(3, 10, 8))},
             {called_at(20, from("left", load(3, 10, 8))), called_at(21, from("right", load(3, 10, 8)))});
  EXPECT_THAT(buffers(result), ElementsAre("right", "left"));
  EXPECT_EQ(result.accesses[0].callers.at(0).line, 21);

  // ptxas has given both instructions the second call's line.
  const MeasuredLaunch moved =
      joined({called_at(21, load(3, 10, 8)), called_at(21, load(3, 6, 8))},
             {called_at(20, from("left", load(3, 10, 8))), called_at(21, from("right", load(3, 6, 8)))});
  EXPECT_THAT(buffers(moved), ElementsAre("left", "right"));
  EXPECT_EQ(moved.accesses[0].callers.at(0).line, 20);
}

TEST(Join, TakesTheCountsFromTheGpuAndTheAddressesFromTheCpu) {
  MeasuredAccess computed = from("in", load(3, 10, 8));
  computed.missing_data = {"index"};
  const MeasuredLaunch result = joined({load(3, 10, 8)}, {computed});
  EXPECT_EQ(result.via, Via::counters);
  EXPECT_THAT(result.accesses, ElementsAre(computed));
  EXPECT_THAT(result.notes, IsEmpty());
}

TEST(Join, TellsTheLoadsOfOneLineApartByTheirRatios) {
  EXPECT_THAT(
      buffers(joined({load(3, 10, 32), load(3, 10, 4), load(3, 10, 8)},
                     {from("a", load(3, 10, 4)), from("b", load(3, 10, 8)), from("c", load(3, 10, 32))})),
      ElementsAre("c", "a", "b"));
}

TEST(Join, SharesUnrolledCopiesAmongLikeLoads) {
  const MeasuredLaunch result =
      joined(std::vector(4, load(3, 5, 4)), {from("a", load(3, 10, 4)), from("b", load(3, 10, 4))});
  EXPECT_THAT(buffers(result), testing::UnorderedElementsAre("a", "a", "b", "b"));
  EXPECT_THAT(result.notes, IsEmpty());
}

TEST(Join, KeepsTheMeasuredCountsAndGivesBothWhereTheyDisagree) {
  const MeasuredLaunch result = joined({load(3, 10, 5)}, {from("in", load(3, 10, 4))});
  EXPECT_EQ(result.accesses.at(0).traffic.sectors, 50);
  EXPECT_THAT(result.accesses.at(0).samples, IsEmpty()) << "They would show a coalesced request";
  EXPECT_THAT(result.notes, ElementsAre(testing::AllOf(HasSubstr("k.cu:3"),
                                                       HasSubstr("measured 10 requests and 50 sectors"),
                                                       HasSubstr("computed 10 requests and 40 sectors"))));
}

TEST(Join, NamesNoLineWithoutLineInformation) {
  EXPECT_THAT(joined({load(0, 10, 5)}, {from("in", load(0, 10, 4))}).notes,
              ElementsAre(HasSubstr("global load at an unknown line: the GPU measured")));
}

TEST(Join, NeverReportsAnAccessThatOnlyTheCpuSaw) {
  const MeasuredLaunch result =
      joined({load(3, 10, 4)}, {from("a", load(3, 10, 4)), from("b", load(4, 10, 4))});
  EXPECT_THAT(buffers(result), ElementsAre("a"));
  EXPECT_THAT(result.notes, ElementsAre(HasSubstr("k.cu:4")));
}

TEST(Join, FindsThePartnerOfAnInstructionThatMovedToAnotherLine) {
  const MeasuredLaunch result = joined({load(5, 10, 4)}, {from("in", load(3, 10, 4))});
  EXPECT_THAT(buffers(result), ElementsAre("in"));
  EXPECT_EQ(result.accesses.at(0).source, (SourceLine{"k.cu", 5}));
}

TEST(Join, CoversEveryBlockWhereTheCpuSampled) {
  const MeasuredLaunch result = joined({load(3, 80, 8)}, {from("in", load(3, 10, 8))}, 1);
  EXPECT_FALSE(result.coverage.sampled());
  EXPECT_EQ(result.accesses.at(0).traffic.requests, 80);
  EXPECT_THAT(result.notes, IsEmpty());
}

TEST(Join, SumsUpDisagreementsPastTheFirstFew) {
  std::vector<MeasuredAccess> measured;
  for (uint32_t line = 1; line <= 9; ++line) measured.push_back(load(line, 1, 4));
  const MeasuredLaunch result = joined(measured, {});
  ASSERT_THAT(result.notes, SizeIs(6));
  EXPECT_THAT(result.notes.back(), HasSubstr("4 more"));
}

TEST(Join, KeepsWhatOnlyTheCpuKnowsAndAddsWhatOnlyTheGpuSaw) {
  const Omitted texture{{"k.cu", 2}, OmissionKind::texture_fetch};
  const Omitted spill{{"k.cu", 6}, OmissionKind::local_memory};
  const MeasuredLaunch result = join(
      {.not_judged = {texture, spill}},
      {.not_judged = {texture}, .unreached = {{{"k.cu", 4}, Op::load}}, .branches_depend_on = {"flags"}});
  EXPECT_THAT(result.not_judged, ElementsAre(texture, spill));
  EXPECT_THAT(result.unreached, ElementsAre(Field(&Unreached::op, Op::load)));
  EXPECT_THAT(result.branches_depend_on, ElementsAre("flags"));
}

}  // namespace
}  // namespace coalcheck::capture
