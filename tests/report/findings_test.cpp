// How the formats present findings, gains and estimates.
#include <gmock/gmock.h>

#include "report/estimated.h"
#include "report/formats.h"
#include "report/merge.h"
#include "report/ranking.h"
#include "types/omission_kind.h"

namespace coalcheck::report {
namespace {

using namespace samples;
using samples::load;
using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

Result costly() { return estimated(result("k", {load(3, 32), load(4, 8)}), 1.3e6, {6.9, 1}); }

Result launched(Result made, uint64_t launches, double each_ns) {
  made.via = Via::trace;
  made.coverage = {Coverage::Unit::launches, 1, launches};
  made.kernel_time = {each_ns, 1};
  return made;
}

TEST(Findings, SayWhetherItMattersThenWhereThenWhatToType) {
  Report report = alone(costly());
  report.sources["k.cu"][3] = "  x = in[8 * i];";
  EXPECT_THAT(to_text(report), StartsWith(R"(UNCOALESCED  k: about 6.9× slower than it need be
  64 blocks of 256 threads
  Estimated for an H100: 1.3 ms, limited by DRAM. Mended: 190 µs.
  80% of the sectors moved are excess.

  1. 6.9×  k.cu:3  load from 'in': strided, 32 sectors a request against 4
     3 | x = in[8 * i];
     One warp's load, a character per byte, |…| per 32 B sector:
     |####............................| × 32
     Lane t reads in[8·t].
     Fix: Keep only what is read.
            float packed[n];
          Tried in the model: about 6.9× faster. It changes the data's layout.

  Harmless, 1.00×  k.cu:4  load from 'in': strided, 8 sectors a request against 4
)"));
}

TEST(Findings, ShrinkToALineWhereHarmless) {
  EXPECT_THAT(
      to_text(alone(estimated(result("k", {load(3, 16)}), 1e5, {1.015}))),
      AllOf(StartsWith("UNCOALESCED  k: harmless, within 1.02× of its best\n"), Not(HasSubstr("Fix:"))));
}

TEST(Findings, AreSpelledOutOnRequestEvenIfHarmless) {
  EXPECT_THAT(to_text(alone(estimated(result("k", {load(3, 16)}), 1e5, {1.02})), {.top = 5}),
              HasSubstr("about 1.02× faster"));
}

TEST(Findings, AreNotHarmlessWhereTheyOnlyHideEachOther) {
  Result both = estimated(result("k", {load(3, 32), load(4, 32)}), 1e5, {1.01, 1.01});
  both.estimate->slowdown = 4;
  EXPECT_THAT(to_text(alone(both)),
              AllOf(HasSubstr("until the other findings are mended"), Not(HasSubstr("armless"))));
}

TEST(Findings, AreNotHarmlessJustBecauseNothingHelps) {
  Result tile = estimated(
      result("k", {access(Op::load, "bins", 3, {.step_bytes = 128, .space = Space::shared})}), 1e5, {1});
  tile.findings[0].cause = Cause::bank_conflict;
  tile.findings[0].remedies.clear();
  EXPECT_TRUE(rank({&tile, 1})[0].harmless);
  tile.findings[0].gain = tile.estimate->slowdown = 2;
  EXPECT_THAT(to_text(alone(tile)),
              AllOf(HasSubstr("No change that was tried removes this cost"), Not(HasSubstr("armless"))));
}

TEST(Findings, CanStandUnderACleanVerdict) {
  Result queued = estimated(result("k", {access(Op::atomic, "totals", 9, {.step_bytes = 0})}), 3e6, {50});
  EXPECT_THAT(to_text(alone(queued)), AllOf(StartsWith("COALESCED  k: but about 50× slower than it need be"),
                                            HasSubstr("1. 50×  k.cu:9  atomic on 'totals': same address\n")));
  queued.findings[0] = {.cause = Cause::idle_lanes, .gain = 50};
  EXPECT_THAT(to_text(alone(queued)), AllOf(HasSubstr("1. 50×  idle lanes\n"), Not(HasSubstr("-lineinfo"))));
}

TEST(Findings, FitAScreenUnlessMoreAreAskedFor) {
  std::vector<Access> rows;
  for (uint32_t line = 1; line <= 30; ++line) rows.push_back(load(line, 32));
  const Report many = alone(estimated(result("k", rows), 1e6, std::vector(30, 1.2)));
  EXPECT_LE(std::ranges::count(to_text(many), '\n'), 55);
  EXPECT_THAT(to_text(many), HasSubstr("--top 30 spells out all"));
  EXPECT_GT(std::ranges::count(to_text(many, {.top = 30}), '\n'), 30 * 6);
}

TEST(Estimates, SayWhatLimitsThem) {
  Result small = costly();
  small.estimate->calibrated = small.estimate->fills_gpu = false;
  small.estimate->gpu = "t4";
  small.estimate->ns = 5e3;
  small.estimate->fill = 512;
  EXPECT_THAT(to_text(alone(small)),
              AllOf(HasSubstr("a T4 (uncalibrated): 5 µs"), HasSubstr("too small to fill")));
  EXPECT_THAT(to_diagnostics(alone(small), Detail::full),
              HasSubstr("about 6.9× faster on a T4 (uncalibrated)"));

  Result doubtful = costly();
  doubtful.estimate->doubt = Doubt::tensor_cores;
  EXPECT_THAT(
      to_text(alone(doubtful)),
      AllOf(StartsWith("UNCOALESCED  k: perhaps 6.9×"),
            HasSubstr("No sure estimate, as the speed of this GPU's tensor cores"), Not(HasSubstr("about"))));
}

TEST(Estimates, GiveNoMendedTimeForTheKernelOfACall) {
  Result call = costly();
  call.call_time = {2e6, true};
  EXPECT_THAT(to_text(alone(call)), Not(HasSubstr("Mended:")));
}

TEST(Estimates, StandBesideTheTimeOfTheSameLaunch) {
  Result timed = costly();
  timed.timing = {.grid = timed.grid, .median_ns = 1.288e6};
  EXPECT_THAT(to_text(alone(timed)),
              HasSubstr("1.3 ms, limited by DRAM. Mended: 190 µs.\n  Measured: 1.29 ms."));
  timed.timing->grid.x *= 2;
  EXPECT_THAT(to_text(alone(timed)), Not(HasSubstr("Measured:")));
}

TEST(Program, RanksByTheTimeSavedAndSumsLikeLaunches) {
  const Result rare = launched(estimated(result("rare", {load(3, 128)}), 1, {10}), 1, 1e6);
  Result common = launched(estimated(result("common", {load(7, 8)}), 1, {2}), 100, 1e4);
  Report run = samples::report(Report::Kind::program, {rare, common});
  EXPECT_EQ(rank(run.results)[0].result->name, "rare");

  common.grid = {128};
  run.results.push_back(common);
  const std::vector<Entry> entries = rank(run.results);
  ASSERT_EQ(entries.size(), 2);
  EXPECT_DOUBLE_EQ(entries[0].saved_ns, 2 * 100 * 1e4 / 2);
  EXPECT_DOUBLE_EQ(entries[1].saved_ns, 0.9e6);
  EXPECT_THAT(to_text(run),
              AllOf(StartsWith("UNCOALESCED  about 1.9 ms could be saved, 63% of the time in kernels"),
                    HasSubstr("3 ms (measured)"), ContainsRegex("1 +1 ms +33% +2.0× +common"),
                    HasSubstr("100 launches of 10 µs (measured)"), HasSubstr("and 100 like")));
}

TEST(Program, ListsItsKernelsByTime) {
  const Result slow = launched(estimated(result("slow", {load(3, 32)}), 1, {2}), 10, 1e5);
  const Result fine = launched(estimated(result("fine", {load(7, 4)}), 1, {}), 1, 2e6);
  const Result tiny = launched(estimated(result("tiny", {load(9, 4)}), 1, {}), 1, 5e3);
  const Report run = samples::report(Report::Kind::program, {slow, tiny, fine, fine});
  EXPECT_THAT(to_text(run), ContainsRegex("4 ms +80% +fine +1.00× +DRAM\n"
                                          " +1 ms +20% +slow +2.0× +DRAM +strided\n"
                                          " +5 µs +<0.1% +1 more\n"));
  EXPECT_THAT(to_text(run, {.top = 3}), HasSubstr("tiny"));
}

TEST(Program, NamesHarmlessFindingsOnRequest) {
  const Report run = samples::report(Report::Kind::program,
                                     {launched(estimated(result("k", {load(3, 16)}), 1e5, {1.02}), 1, 1e5)});
  EXPECT_THAT(to_text(run), AllOf(HasSubstr("1 harmless finding"), Not(HasSubstr("k.cu:3"))));
  EXPECT_THAT(to_text(run, {.detail = Detail::full}), HasSubstr("Harmless, 1.02×  k.cu:3"));
  EXPECT_THAT(to_text(run, {.top = 1}), HasSubstr("Fix:"));
}

TEST(Program, OnlyListsAFindingThatSavesNextToNothing) {
  const Result rare = launched(estimated(result("rare", {load(7, 32)}), 1, {4}), 1, 1e3);
  const Report run = samples::report(Report::Kind::program, {launched(costly(), 1, 1e6), rare});
  EXPECT_THAT(to_text(run), AllOf(HasSubstr("k.cu:7"), Not(HasSubstr("in rare"))));
  EXPECT_THAT(to_text(run, {.top = 2}), HasSubstr("in rare"));
}

TEST(Program, DoubtsOnlyWhereTheAnswerRestsOnARoughEstimate) {
  Result tiny = launched(estimated(result("tiny", {load(9, 4)}), 1, {}), 1, 5e3);
  tiny.estimate->doubt = Doubt::unmodelled;
  Report run = samples::report(Report::Kind::program, {launched(costly(), 1, 1e6), tiny});
  EXPECT_THAT(to_text(run), AllOf(StartsWith("UNCOALESCED  about"), Not(HasSubstr("textures"))));
  EXPECT_THAT(to_text(run, {.detail = Detail::full}), HasSubstr("textures"));
  run.results[1].kernel_time->ns = 1e6;
  EXPECT_THAT(to_text(run), AllOf(StartsWith("UNCOALESCED  perhaps"), HasSubstr("textures")));
}

TEST(Program, TellsOnlyOfGapsInCodeThatTheReaderCanChange) {
  Result own = launched(costly(), 1, 1e6);
  Result library = own;
  library.library_kernel = true;
  library.not_judged = {{.what = "bulk copy", .kind = OmissionKind::bulk_copy}};
  library.notes = {"A note on the library."};
  own.not_judged = {{.what = "texture fetch", .kind = OmissionKind::texture_fetch},
                    {.what = "local memory", .kind = OmissionKind::local_memory}};
  own.notes = {"A note on the kernel."};
  const Report run = samples::report(Report::Kind::program, {own, library});
  EXPECT_THAT(to_text(run), AllOf(HasSubstr("texture fetch"), HasSubstr("on the kernel")));
  for (const char* words : {"bulk copy", "local memory", "on the library"}) {
    EXPECT_THAT(to_text(run), Not(HasSubstr(words)));
    EXPECT_THAT(to_text(run, {.detail = Detail::full}), HasSubstr(words));
  }
}

TEST(Program, SaysWhyNothingWasJudged) {
  Result idle = launched(result("idle", {}), 1, 1e6);
  idle.verdict = Verdict::not_judged;
  idle.not_judged = {{.what = "kernel", .reason = "No lane", .kind = OmissionKind::no_access}};
  EXPECT_THAT(to_text(samples::report(Report::Kind::program, {idle, idle})), HasSubstr("No lane"));
}

TEST(Program, SavesNothingOfASmallLaunchsStart) {
  Result tiny = launched(estimated(result("tiny", {load(3, 128)}), 1, {10}), 1000, 2e3);
  tiny.estimate->fills_gpu = false;
  EXPECT_EQ(rank({&tiny, 1})[0].saved_ns, 0);
}

TEST(Program, TheRestSaveNoMoreThanAllTheirLaunchesLose) {
  Result one = launched(estimated(result("k", {load(3, 32), load(4, 32)}), 1e6, {4, 2}), 1, 1e6);
  one.estimate->slowdown = 5;
  const std::vector<Result> like = {one, one, one};
  const std::vector<Entry> entries = rank(like);
  ASSERT_EQ(entries.size(), 2);
  EXPECT_DOUBLE_EQ(saved_by_all(entries), 3 * 0.8e6);
  EXPECT_DOUBLE_EQ(saved_by_all(std::span(entries).subspan(1)), 3 * 0.5e6);
}

TEST(Program, MergesMeasuredTimesByTheirLaunches) {
  Report first = samples::report(Report::Kind::program, {launched(costly(), 1, 100)});
  Report second = first;
  second.results[0].kernel_time = {200, 3};
  EXPECT_EQ(merge({first, second}).results.at(0).kernel_time, (KernelTime{175, 4}));
}

TEST(Formats, CarryTheGain) {
  const Report report = alone(costly());
  EXPECT_EQ(to_diagnostics(report),
            "k.cu:3:1: warning: k: load from 'in': strided, 32 sectors a request against 4. Mended: about "
            "6.9× faster [strided]\n");
  EXPECT_THAT(to_diagnostics(report, Detail::full),
              AllOf(ContainsRegex("k.cu:3:1: warning: [^\n]*about 6.9× faster on an H100"),
                    ContainsRegex("k.cu:4:1: note: [^\n]*Harmless")));
  EXPECT_THAT(to_sarif(report), AllOf(HasSubstr(R"("gain": 6.9)"), HasSubstr(R"("level": "note")")));
  EXPECT_THAT(to_csv(report), AllOf(HasSubstr(",slowdown,finding,gain,remedy,gain_source\n"),
                                    HasSubstr(",dram,6.9,strided,6.9,Keep only what is read.,\n")));
}

}  // namespace
}  // namespace coalcheck::report
