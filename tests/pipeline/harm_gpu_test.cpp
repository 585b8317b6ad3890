// A program computes under `coalcheck run` what it does alone, and ends.
#include "pipeline/run_on_gpu.h"
#include "types/omission_kind.h"

namespace coalcheck::pipeline {
namespace {

using testing::Contains;
using testing::Field;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::StartsWith;

const std::string kCases = "tests/data/cases/harm/";

class Harm : public ProgramOnGpu {
 protected:
  const Report& run_waiting(const std::string& scenario) {
    const Words program = {compile("waiting", {"-lineinfo"}, kPrograms + "waiting.cu"), scenario};
    EXPECT_EQ(run_tool(Words{"timeout", "20"} + program).output, "PASS\n") << scenario << ", unprofiled";
    run(program);
    EXPECT_THAT(run_.output, StartsWith("PASS\n")) << scenario;
    return run_.report;
  }

  void expect_the_same_output(const std::string& name, const Words& flags = {}) {
    const Words program = {compile(name, flags, kPrograms + "real/" + name + ".cu")};
    const ToolRun unprofiled = run_tool(program);
    ASSERT_TRUE(unprofiled.succeeded) << unprofiled.output;
    EXPECT_GT(run(program).results.size(), 20);
    EXPECT_THAT(run_.output, StartsWith(unprofiled.output));
    const ProgramRun& exact = run(program, {"--launches", "all"}).program.value();
    EXPECT_EQ(exact.launches_counted, exact.launches_seen);
    EXPECT_THAT(run_.output, StartsWith(unprofiled.output));
  }
};

TEST_F(Harm, NoneToAccessesThroughGenericPointers) {
  for (const std::string name : {"scan", "virtuals"}) {
    EXPECT_THAT(run({compile(name, {"-lineinfo"}, kCases + name + ".cu")}).results, Not(IsEmpty()));
    EXPECT_THAT(run_.output, StartsWith("PASS\n"));
  }
  run({compile("half_scatter", {"-lineinfo"}, kCases + "half_scatter.cu")});
  EXPECT_THAT(run_.output, HasSubstr(" same\n"));
}

TEST_F(Harm, NoneToCub) { expect_the_same_output("cub"); }
TEST_F(Harm, NoneToThrust) { expect_the_same_output("thrust"); }

TEST_F(Harm, NoneToNvidiasLibraries) {
  expect_the_same_output("libraries", {"-lcublas", "-lcufft", "-lcusparse", "-lcurand"});
}

TEST_F(Harm, NoneToThreadsThatWaitForEachOther) {
  for (const char* scenario : {"lanes", "shared", "generic", "generic-shared", "lock", "blocks"}) {
    EXPECT_THAT(run_waiting(scenario).results.at(0).not_judged, IsEmpty()) << scenario;
  }
}

TEST_F(Harm, StopsCountingALongLaunchHoweverTheProgramWaits) {
  constexpr double kRequests = 8192.0 * 8 * 100'000;
  for (const char* scenario : {"busy", "busy-synchronize", "busy-free", "busy-load"}) {
    const Result& busy = run_waiting(scenario).results.at(0);
    SCOPED_TRACE(run_.output);
    EXPECT_THAT(busy.not_judged, Contains(Field(&Omission::kind, OmissionKind::cut_short)));
    EXPECT_EQ(busy.verdict, Verdict::uncoalesced);
    EXPECT_EQ(busy.coverage.counted, 1);
    EXPECT_LE(static_cast<double>(busy.accesses.at(0).traffic.requests), kRequests);
  }
}

TEST_F(Harm, CountsAllOfALaunchThatIsSlowByItself) {
  const Result& sleepy = run_waiting("sleepy").results.at(0);
  EXPECT_THAT(sleepy.not_judged, IsEmpty());
  EXPECT_EQ(sleepy.accesses.size(), 2);
}

TEST_F(Harm, LeavesTheTrialsOfJaxsAutotunerAlone) {
  if (!run_tool({"env", "python3", "-c", "import importlib.util as u; assert u.find_spec('jax')"})
           .succeeded) {
    GTEST_SKIP() << "no JAX";
  }
  const Report& report = run({"python3", kCases + "first_compile.py"});
  EXPECT_THAT(run_.output, HasSubstr("first "));
  EXPECT_THAT(report.results, Not(IsEmpty()));
  EXPECT_THAT(report.notes, Contains(HasSubstr("autotuner")));
}

}  // namespace
}  // namespace coalcheck::pipeline
