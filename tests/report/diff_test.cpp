#include "report/diff/diff.h"

#include <gmock/gmock.h>

#include "report/samples.h"
#include "report/wording/omissions.h"
#include "support/error.h"
#include "types/omission_kind.h"

namespace coalcheck::report {
namespace {

using namespace samples;
using Kind = Change::Kind;
using testing::ElementsAre;
using testing::HasSubstr;

std::vector<Kind> kinds(const Report& before, const Report& after) {
  std::vector<Kind> found;
  for (const Change& change : compare(before, after, 2).changes) found.push_back(change.kind);
  return found;
}

TEST(Diff, SeesAFixAndItsUndoing) {
  const Report slow = kernel({load(3, 32)});
  const Report fast = kernel({load(3, 4)});
  EXPECT_THAT(kinds(slow, fast), ElementsAre(Kind::improved));
  EXPECT_THAT(kinds(fast, slow), ElementsAre(Kind::regressed));
  EXPECT_THAT(kinds(kernel({load(3, 8)}), slow), ElementsAre(Kind::regressed));
  EXPECT_THAT(to_text(compare(fast, slow, 2), false),
              testing::ContainsRegex(
                  "^REGRESSED.*k.cu:3 +load from 'in' +4.00/4.00 +32.00/4.00 +uncoalesced: strided"));
}

TEST(Diff, IgnoresMovedLinesAndProblemSize) {
  const Access larger = access(Op::load, "in", 21, {.step_bytes = 32, .requests = 4096});
  EXPECT_THAT(kinds(kernel({load(3, 32), load(4, 4)}), kernel({load(20, 4), larger})),
              ElementsAre(Kind::unchanged, Kind::unchanged));
}

TEST(Diff, FollowsSourceTextWhereFiguresSwapped) {
  Report before = kernel({load(3, 32), load(4, 4)});
  Report after = kernel({load(13, 4), load(14, 32)});
  before.sources["k.cu"] = {{3, "a = in[i];"}, {4, "b = in[j];"}};
  after.sources["k.cu"] = {{13, "  a = in[i];"}, {14, "  b = in[j];"}};
  EXPECT_THAT(kinds(before, after), ElementsAre(Kind::regressed, Kind::improved));
}

TEST(Diff, CountsANarrowedAccessAsARegression) {
  const Report wide = kernel({access(Op::load, "in", 3, {.width_bytes = 16, .step_bytes = 16})});
  const Diff diff = compare(wide, kernel({load(3, 4)}), 2);
  EXPECT_EQ(diff.count(Kind::regressed), 1);
  EXPECT_THAT(to_text(diff, false), HasSubstr("narrowed from 16 B to 4 B"));
}

TEST(Diff, JudgesNewAccessesByTheirVerdict) {
  const Access conflict = access(Op::store, "tile", 5, {.step_bytes = 128, .space = Space::shared});
  const Access fine = access(Op::store, "out", 6, {});
  EXPECT_THAT(kinds(kernel({load(3, 4)}), kernel({load(3, 4), conflict, fine})),
              ElementsAre(Kind::regressed, Kind::unchanged, Kind::unchanged));
}

TEST(Diff, NeverTakesMissingDataForAFix) {
  EXPECT_THAT(kinds(kernel({load(3, 32)}), kernel({gather(3)})), ElementsAre(Kind::regressed));
  EXPECT_THAT(kinds(kernel({gather(3)}), kernel({gather(3)})), ElementsAre(Kind::unknown));
  Report fewer = program();
  fewer.results.erase(fewer.results.begin() + 1);
  EXPECT_EQ(compare(program(), fewer, 2).count(Kind::unknown), 1);
  EXPECT_EQ(compare(program(), fewer, 2).count(Kind::improved), 0);
}

TEST(Diff, NeverCallsAnAccessThatNoLongerRanImprovedOrUnchanged) {
  const Access mask = access(Op::load, "mask", 3, {});
  for (const uint64_t step_bytes : {4, 128}) {
    Report guarded = kernel({mask});
    EXPECT_THAT(kinds(kernel({mask, load(3, step_bytes)}), guarded),
                ElementsAre(Kind::gone, Kind::unchanged));
    guarded.results[0].unreached = {{{"k.cu", 3}, "load", ""}};
    EXPECT_THAT(kinds(kernel({load(3, step_bytes)}), guarded),
                ElementsAre(Kind::regressed, Kind::unknown, Kind::unchanged));
  }
}

TEST(Diff, CountsOnlyANewUnreachedAccess) {
  Report one = kernel({load(3, 4)});
  one.results[0].unreached = {{{"k.cu", 4}, "load", ""}};
  Report two = one;
  two.results[0].unreached = {{{"k.cu", 14}, "load", ""}, {{"k.cu", 15}, "load", ""}};
  EXPECT_THAT(kinds(one, one), ElementsAre(Kind::unknown, Kind::unchanged));
  EXPECT_THAT(kinds(one, two), ElementsAre(Kind::regressed, Kind::unknown, Kind::unchanged));
  EXPECT_FALSE(compare(two, one, 2).regressed());
}

TEST(Diff, PairsLaunchesInAnyOrder) {
  const auto launches = [](const std::vector<uint64_t>& steps_bytes) {
    Report made = samples::report(Report::Kind::kernel, {});
    for (const uint64_t step : steps_bytes) made.results.push_back(result("k", {load(3, step)}));
    return made;
  };
  EXPECT_THAT(kinds(launches({4, 32}), launches({32, 4})), ElementsAre(Kind::unchanged, Kind::unchanged));
  EXPECT_THAT(kinds(launches({4, 32}), launches({32, 8})), ElementsAre(Kind::regressed, Kind::unchanged));
  EXPECT_THAT(kinds(launches({4, 32}), launches({32})), ElementsAre(Kind::unknown, Kind::unchanged));
  EXPECT_THAT(kinds(launches({32}), launches({32, 32})), ElementsAre(Kind::unchanged, Kind::unchanged));
}

TEST(Diff, ExitsAsARunThatDidNotFinishOnEitherSide) {
  Report interrupted = program(), failed = program(), refused = program();
  interrupted.interrupted = true;
  failed.program->failure = "was killed by SIGTERM";
  refused.program->refusal = "it calls cuBLAS";
  EXPECT_EQ(compare(program(), program(), 2).exit_code(), ExitCode::ok);
  EXPECT_EQ(compare(program(), interrupted, 2).exit_code(), ExitCode::interrupted);
  EXPECT_EQ(compare(program(), refused, 2).exit_code(), ExitCode::cannot_measure);
  EXPECT_EQ(compare(refused, program(), 2).exit_code(), ExitCode::cannot_measure);
  EXPECT_EQ(compare(refused, failed, 2).exit_code(), ExitCode::program_failed);
}

TEST(Diff, FailsWhereLessIsJudged) {
  const Report one = kernel({load(3, 4)});
  Report two = one, empty = one, textured = one, spilling = one;
  two.results.push_back(result("other", {load(9, 4)}));
  EXPECT_EQ(compare(two, one, 2).exit_code(), ExitCode::gate_failed);
  EXPECT_EQ(compare(one, two, 2).exit_code(), ExitCode::ok);
  empty.results[0].accesses.clear();
  EXPECT_EQ(compare(one, empty, 2).exit_code(), ExitCode::gate_failed);
  textured.results[0].not_judged = {report::describe(Omitted{.kind = OmissionKind::texture_fetch})};
  EXPECT_EQ(compare(one, textured, 2).exit_code(), ExitCode::gate_failed);
  EXPECT_EQ(compare(textured, textured, 2).exit_code(), ExitCode::ok);
  spilling.results[0].not_judged = {report::describe(Omitted{.kind = OmissionKind::local_memory}),
                                    report::describe(Omitted{.kind = OmissionKind::no_access})};
  EXPECT_EQ(compare(one, spilling, 2).exit_code(), ExitCode::ok);
}

TEST(Diff, PairsTheFaultsOfRenamedBuffersFromTheWorstDown) {
  const auto strided = [](const char* buffer, uint32_t line, uint64_t step_bytes) {
    return access(Op::load, buffer, line, {.step_bytes = step_bytes});
  };
  EXPECT_THAT(kinds(kernel({strided("a", 3, 12), strided("b", 4, 32)}),
                    kernel({strided("c", 3, 16), strided("d", 4, 8)})),
              ElementsAre(Kind::improved, Kind::improved));
}

TEST(Diff, KeepsOverloadsApartAndFollowsANewParameter) {
  Report before =
      samples::report(Report::Kind::program, {result("k", {load(3, 32)}), result("k", {load(3, 4)})});
  before.results[0].symbol = "_Z1kPf";
  before.results[1].symbol = "_Z1kPi";
  Report after = before;
  after.results[0].symbol = "_Z1kPfi";
  EXPECT_THAT(kinds(before, after), ElementsAre(Kind::unchanged, Kind::unchanged));
  std::swap(after.results[0].accesses, after.results[1].accesses);
  EXPECT_THAT(kinds(before, after), ElementsAre(Kind::regressed, Kind::improved));
}

TEST(Diff, RefusesReportsOfDifferentKinds) {
  EXPECT_THROW(compare(kernel({load(3, 4)}), program(), 2), BadInput);
  EXPECT_THROW(compare(samples::report(Report::Kind::pattern, {copy(1)}), kernel({load(3, 4)}), 2), BadInput);
}

TEST(Diff, ListsAnAcceptedRegressionWithoutCountingIt) {
  Access known = load(3, 32);
  known.accepted = "runs once";
  EXPECT_THAT(kinds(kernel({load(3, 4)}), kernel({known})), ElementsAre(Kind::accepted));
}

TEST(Diff, FollowsARenamedKernel) {
  Report renamed = kernel({load(3, 32)});
  renamed.results[0].name = "a";
  EXPECT_THAT(kinds(kernel({load(3, 32)}), renamed), ElementsAre(Kind::unchanged));
}

TEST(Diff, ComparesASweepPointByPoint) {
  Report before = samples::report(Report::Kind::pattern, {copy(1), copy(4)});
  before.swept = {"stride"};
  Report after = before;
  std::swap(after.results[0], after.results[1]);
  EXPECT_EQ(compare(before, after, 2).count(Kind::unchanged), 4);
}

}  // namespace
}  // namespace coalcheck::report
