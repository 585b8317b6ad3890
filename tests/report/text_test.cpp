#include <gmock/gmock.h>

#include "report/formats.h"
#include "report/samples.h"
#include "report/text/picture.h"
#include "report/wording/phrases.h"
#include "types/omission_kind.h"

namespace coalcheck::report {
namespace {

using namespace samples;
using samples::load;
using testing::AllOf;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

Report pattern(std::vector<Result> results) {
  return samples::report(Report::Kind::pattern, std::move(results));
}

TEST(Text, GivesTheAnswerThenTheEvidenceThenTheFix) {
  EXPECT_EQ(to_text(pattern({copy(4)})),
            R"(UNCOALESCED  copy (stride 4, offset 0, char): 75% of the sectors moved are excess

  access     width  sectors/request  minimum  efficiency  verdict
  load  in     1 B             4.00     1.00         25%  uncoalesced: strided
  store out    1 B             4.00     1.00         25%  uncoalesced: strided

  One warp's load, a character per byte, |…| per 32 B sector:
  |#...#...#...#...#...#...#...#...| × 4
  Lanes are apart.
  Fix: Pack the data.

Computed on the CPU under the rules of sm_90.
)");
}

TEST(Text, TellsComputedCountsFromMeasuredTimes) {
  Report timed = pattern({copy(4)});
  timed.device = {"NVIDIA H100", {90}};
  timed.results[0].timing = {.useful_bytes_per_second = 6e11,
                             .peak_bytes_per_second = 3e12,
                             .baseline = "stride 1",
                             .time_vs_baseline = 3.9};
  EXPECT_THAT(to_text(timed),
              AllOf(HasSubstr("600 GB/s of useful data, 20% of this GPU's peak; 3.90× the time of stride 1"),
                    EndsWith("Counts computed on the CPU under the rules of sm_90. Times measured on NVIDIA "
                             "H100 (sm_90).\n")));
  timed.results[0].via = Via::counters;
  EXPECT_THAT(to_text(timed), AllOf(HasSubstr("One warp's load (computed)"),
                                    EndsWith("\nMeasured with CUPTI on NVIDIA H100 (sm_90).\n")));
}

TEST(Text, ShowsTransactionSizesWhenASweepHasOldGenerations) {
  Report sweep = pattern({copy(1, {11}), copy(1, {13}), copy(1, {90})});
  sweep.swept = {"arch"};
  EXPECT_THAT(to_text(sweep), AllOf(StartsWith("UNCOALESCED  copy: 1 of 3 points is uncoalesced"),
                                    ContainsRegex("sm_11 +32×32 +64 B"), ContainsRegex("sm_13 +2×32 +64 B"),
                                    ContainsRegex("sm_90 +1×32 +32 B")));
}

TEST(Text, NamesTheDataThatAnAddressNeedsAndHidesItsCounts) {
  EXPECT_THAT(to_text(kernel({gather(3)})),
              AllOf(StartsWith("DEPENDS ON DATA"), HasSubstr("--data index=FILE"),
                    ContainsRegex("\\? +\\? +\\? +depends on data")));
}

TEST(Text, SaysWhenAFindingIsNegligible) {
  const Access rare = access(Op::load, "table", 3, {.step_bytes = 8, .requests = 1});
  EXPECT_THAT(to_text(kernel({rare, load(4, 4)})),
              HasSubstr("0.2% of what the kernel moves, which is negligible"));
}

TEST(Text, ListsWhatWasNotCounted) {
  Report limited = kernel({load(4, 4)});
  Result& launch = limited.results[0];
  launch.coverage = {Coverage::Unit::blocks, 8, 64};
  launch.not_judged = {{{"k.cu", 2}, "texture fetch", "no rule covers it"}};
  launch.unreached = {{{"k.cu", 6}, "store", ""}};
  launch.branches_depend_on = {"flags"};
  EXPECT_THAT(to_text(limited),
              AllOf(HasSubstr("texture fetch at k.cu:2: no rule covers it"), HasSubstr("store at k.cu:6"),
                    HasSubstr("8 of 64 blocks"), HasSubstr("flags=FILE")));
}

TEST(Text, RanksAProgramByScaledExcessAndAddsUp) {
  // Excess: 100 launches of 64 KiB, then 448 KiB and 192 KiB in one launch.
  EXPECT_THAT(
      to_text(program(), {.top = 1}),
      AllOf(StartsWith("UNCOALESCED  2 of 3 kernels are uncoalesced"),
            ContainsRegex("1 +6.25 MiB +91% .* often"), ContainsRegex("640 KiB +9% +2 more"),
            ContainsRegex("6.88 MiB +100% +total"), ContainsRegex("backward +12.5 MiB +6.25 MiB +50%"),
            HasSubstr("Counted 3 of 102 launches")));
}

TEST(Text, SpellsOutControlCharactersAndColoursOnlyOnRequest) {
  Report hostile = kernel({load(3, 8)});
  hostile.results[0].name = hostile.results[0].accesses[0].buffer = hostile.sources["k.cu"][3] = "a\x1b[2J";
  EXPECT_THAT(to_text(hostile), Not(HasSubstr("\x1b")));
  EXPECT_THAT(to_diagnostics(hostile), Not(HasSubstr("\x1b")));
  EXPECT_THAT(to_text(hostile, {.colour = true}), StartsWith("\x1b[1;31mUNCOALESCED\x1b[0m"));
}

TEST(Text, NeverPassesAnEmptyReport) { EXPECT_EQ(to_text({}), "NOT JUDGED  nothing was counted\n"); }

TEST(Diagnostics, LookLikeACompilers) {
  const Report report = kernel({load(3, 8), load(4, 4)});
  EXPECT_EQ(to_diagnostics(report),
            "k.cu:3:1: warning: k: load from 'in': strided, 8 sectors a request against 4 [strided]\n");
  EXPECT_EQ(to_diagnostics(report, Detail::full),
            "k.cu:3:1: warning: k: The 4 B load from 'in' is uncoalesced (strided): 8.00 sectors a request "
            "against a minimum of 4.00. Lanes are apart. Pack the data. [strided]\n"
            "coalcheck: note: Computed on the CPU under the rules of sm_90.\n");
}

TEST(Diagnostics, SayWhatCouldNotBeJudged) {
  Report report = kernel({gather(3)});
  report.results[0].not_judged = {{{"k.cu", 5}, "texture fetch", "why", OmissionKind::texture_fetch},
                                  {{"k.cu", 6}, "local memory", "why", OmissionKind::local_memory}};
  EXPECT_THAT(to_diagnostics(report), AllOf(HasSubstr("Give --data index=FILE"),
                                            EndsWith("k.cu:5:1: note: Not judged: texture fetch\n")));
  EXPECT_EQ(to_diagnostics(kernel({load(4, 4)})), "");
}

TEST(Picture, FoldsLikeSectors) {
  EXPECT_THAT(draw_request(access(Op::load, "", 1, {.offset_bytes = 4})),
              ElementsAre("|....############################|", "|################################| × 3",
                          "|####............................|"));
  EXPECT_THAT(draw_request(load(1, 4096)),
              ElementsAre("|####............................| × 32, 4 KiB apart"));
  EXPECT_THAT(draw_request(load(1, 100)).back(), "and 28 more sectors");
}

TEST(Picture, ShowsAPassOverTheBanksInEachRow) {
  EXPECT_THAT(draw_request(access(Op::load, "", 1, {.step_bytes = 8, .space = Space::shared})),
              ElementsAre("|#.#.#.#.#.#.#.#.#.#.#.#.#.#.#.#.| × 2"));
}

TEST(Picture, ShowsTheConflictOfAWideAccessWithinItsQuarterOfTheWarp) {
  EXPECT_THAT(
      draw_request(access(Op::load, "", 1, {.width_bytes = 16, .step_bytes = 32, .space = Space::shared})),
      ElementsAre("|####....####....####....####....| × 8"));
}

TEST(Wording, RoundsNothingToNoneOrAll) {
  EXPECT_EQ(percent(0), "0%");
  EXPECT_EQ(percent(1e-6), "<0.1%");
  EXPECT_EQ(percent(0.996), "99.6%");
  EXPECT_EQ(percent(0.99999), ">99.9%");
}

}  // namespace
}  // namespace coalcheck::report
