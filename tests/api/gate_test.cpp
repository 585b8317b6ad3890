#include "api/gate.h"

#include <gmock/gmock.h>

#include "report/estimated.h"
#include "report/wording/omissions.h"
#include "types/omission_kind.h"

namespace coalcheck::api {
namespace {

using namespace samples;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using Level = report::Unjudged::Level;

TEST(Gate, FailsOnlyAboveItsBudget) {
  EXPECT_THAT(gate_failures(copy(4), {75}), IsEmpty());
  EXPECT_THAT(gate_failures(copy(4), {74.9}), ElementsAre(HasSubstr("75% of the bytes moved are excess")));
  EXPECT_THAT(gate_failures(copy(1), {0}), IsEmpty());
}

TEST(Gate, LetsAnAcceptedAccessNeitherFailNorHideAnother) {
  Access known = load(3, 128);
  known.accepted = "inherent";
  EXPECT_THAT(gate_failures(result("k", {known, load(4, 4)}), {0}), IsEmpty());
  EXPECT_THAT(gate_failures(result("k", {known, load(4, 8)}), {40}), ElementsAre(HasSubstr("50%")));
}

TEST(Gate, NamesTheLineWithTheMostExcess) {
  Result launch = result("k", {load(3, 8), load(4, 32)});
  launch.launch = "k<<<64, 256>>>(in)";
  EXPECT_THAT(gate_failures(launch, {0}), ElementsAre(testing::EndsWith("The worst line is k.cu:4")));
}

TEST(Gate, FailsForWantOfData) {
  EXPECT_THAT(gate_failures(result("k", {gather(3)}), {100}), ElementsAre(HasSubstr("--data index=FILE")));
  Result guarded = result("k", {load(3, 4)});
  guarded.unreached = {{{"k.cu", 4}, "store", ""}};
  guarded.branches_depend_on = {"flags"};
  EXPECT_THAT(gate_failures(guarded, {100}), ElementsAre(HasSubstr("--data flags=FILE")));
}

TEST(Gate, FailsOnWhatASampleLeftUnseen) {
  Result sampled = result("k", {load(3, 4)});
  sampled.coverage = {Coverage::Unit::blocks, 64, 65536};
  EXPECT_THAT(gate_failures(sampled, {0}), IsEmpty());
  sampled.unreached = {{{"k.cu", 4}, "store", ""}};
  EXPECT_THAT(gate_failures(sampled, {100}), ElementsAre(HasSubstr("--exact")));
}

TEST(Gate, LetsNoTableDiluteTheExcess) {
  const Access weights = access(Op::load, "w", 4, {.step_bytes = 0, .requests = 1 << 19});
  Result diluted = estimated(result("k", {load(3, 128), weights}), 1e5);
  diluted.estimate->distinct_bytes = 1 << 17;
  EXPECT_THAT(gate_failures(diluted, {10}), ElementsAre(HasSubstr("repeated reads of a small table")));
  diluted.estimate->distinct_bytes = 1 << 25;  // Each sector is read once.
  EXPECT_THAT(gate_failures(diluted, {10}), IsEmpty());
}

TEST(Gate, FailsAboveASlowdownThatIsNotAccepted) {
  Result slow = estimated(copy(4), 1e5, {3, 1});
  EXPECT_THAT(gate_failures(slow, {.slowdown = 3}), IsEmpty());
  EXPECT_THAT(gate_failures(slow, {.slowdown = 2}), ElementsAre(HasSubstr("3× slower than it need be")));
  slow.estimate->unaccepted_slowdown = 11834.2;
  EXPECT_THAT(gate_failures(slow, {.slowdown = 2}), ElementsAre(HasSubstr("it is 11834× slower")));
  slow.estimate->unaccepted_slowdown = 1;
  EXPECT_THAT(gate_failures(slow, {.slowdown = 1}), IsEmpty());
}

TEST(Gate, PassesNoSlowdownThatIsUnknown) {
  const Limits lax{.slowdown = 1000};
  EXPECT_THAT(gate_failures(copy(1), lax), ElementsAre(HasSubstr("no estimate")));
  EXPECT_THAT(gate_failures(estimated(result("k", {gather(3)}), 1e5), lax),
              ElementsAre(HasSubstr("index=FILE")));
  Result steered = estimated(copy(1), 1e5);
  steered.branches_depend_on = {"flags"};
  steered.estimate->doubt = Doubt::missing_data;
  EXPECT_THAT(gate_failures(steered, lax), ElementsAre(HasSubstr("flags=FILE")));
  steered.unreached = {{{"k.cu", 4}, "store", ""}};
  EXPECT_THAT(gate_failures(steered, lax), ElementsAre(HasSubstr("never ran")));
  Result untried = estimated(copy(4), 1e5, {1});
  untried.findings[0].gain.reset();
  EXPECT_THAT(gate_failures(untried, {.slowdown = 3.9}), ElementsAre(HasSubstr("is unknown")));
  EXPECT_THAT(gate_failures(untried, {.slowdown = 4}), IsEmpty());  // It moves only 4 times its minimum.
}

TEST(Gate, FailsOnEveryKindOfOmissionThatMayHideACost) {
  for (const std::string_view name : kNames<OmissionKind>) {
    const OmissionKind kind = from_name<OmissionKind>(name).value();
    Result partial = copy(1);
    partial.not_judged = {report::describe(Omitted{{"k.cu", 4}, kind})};
    const bool harmless = kind == OmissionKind::local_memory || kind == OmissionKind::no_access;
    EXPECT_EQ(gate_failures(partial, {100}).empty(), harmless) << name;
    EXPECT_THAT(gate_failures(partial, {.excess_percent = 100, .accepted = {Level::accesses}}), IsEmpty());
    partial.not_judged[0].accepted = "it is small";
    EXPECT_THAT(gate_failures(partial, {100}), IsEmpty());
  }
}

TEST(Gate, FailsOnAGpusSampleOfBlocks) {
  Result sampled = copy(1);
  sampled.coverage = {.unit = Coverage::Unit::launches, .counted = 1, .total = 1, .one_block_in = 4};
  EXPECT_THAT(gate_failures(sampled, {100}), ElementsAre(HasSubstr("only a sample of its blocks")));
}

TEST(Conclusion, NeedsEveryProcessAndLaunchJudgedOrAccepted) {
  Report run = program();
  EXPECT_THAT(conclude(run, {100}).reasons, ElementsAre(HasSubstr("99 of 102 launches were not counted")));
  EXPECT_EQ(conclude(run, {.excess_percent = 100, .accepted = {Level::launches}}).code, ExitCode::ok);
  run.program->launches_left_out = 99;
  EXPECT_EQ(conclude(run, {100}).code, ExitCode::ok);

  run.program->processes_unfinished = 1;
  EXPECT_EQ(conclude(run).code, ExitCode::ok);
  EXPECT_THAT(conclude(run, {.excess_percent = 100, .accepted = {Level::launches}}).reasons,
              ElementsAre(HasSubstr("1 process was not followed")));
  EXPECT_EQ(conclude(run, {.excess_percent = 100, .accepted = {Level::processes}}).code, ExitCode::ok);
  EXPECT_EQ(conclude(run, {.excess_percent = 0, .accepted = {Level::processes}}).code, ExitCode::gate_failed);
}

TEST(Conclusion, RanksTheExitCodes) {
  const Limits strict{.excess_percent = 0};
  Report run = program();
  EXPECT_EQ(conclude(run).code, ExitCode::ok);
  EXPECT_EQ(conclude(run, strict).code, ExitCode::gate_failed);
  run.results.clear();
  EXPECT_EQ(conclude(run, strict).code, ExitCode::cannot_measure);
  run.program->failure = "exited with status 1";
  EXPECT_EQ(conclude(run, strict).code, ExitCode::program_failed);
  run.interrupted = true;
  EXPECT_EQ(conclude(run, strict).code, ExitCode::interrupted);
}

TEST(Conclusion, MindsASavedRunsFailureOnlyAtAGate) {
  Report run = program();
  run.program->failure = "exited with status 1";
  EXPECT_EQ(conclude(run).code, ExitCode::program_failed);
  EXPECT_EQ(conclude_saved(run, {}).code, ExitCode::ok);
  EXPECT_EQ(conclude_saved(run, {100}).code, ExitCode::program_failed);
}

TEST(Conclusion, TakesLimitsForEachResult) {
  Report launches = samples::report(Report::Kind::kernel, {copy(4), copy(2)});
  EXPECT_EQ(conclude_each(launches, std::array{Limits{75}, Limits{50}}).code, ExitCode::ok);
  EXPECT_EQ(conclude_each(launches, std::array{Limits{50}, Limits{75}}).code, ExitCode::gate_failed);
  launches.results[1].accesses.clear();
  EXPECT_THAT(conclude(launches, {100}).reasons, ElementsAre(HasSubstr("nothing was counted")));
}

}  // namespace
}  // namespace coalcheck::api
