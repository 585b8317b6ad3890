// Gates on a GPU pass only what was judged.
#include "pipeline/run_on_gpu.h"

namespace coalcheck::pipeline {
namespace {

using testing::HasSubstr;

const Words kGate = {"--fail-above", "10"};

class GateOnGpu : public ProgramOnGpu {
 protected:
  static Words untraced(const std::string& scenario) {
    return {compile("untraced", {"-lineinfo", "-rdc=true"}, kPrograms + "untraced.cu"), scenario};
  }
  static Words planted(const std::string& scenario, int launches) {
    return {compile("planted", {"-lineinfo"}, kPrograms + "planted.cu"), scenario, std::to_string(launches)};
  }
};

TEST_F(GateOnGpu, CountsEveryLaunchUnlessTheUserChoseASchedule) {
  EXPECT_EQ(run(untraced("none"), kGate).program->launches_counted, 500);
  EXPECT_EQ(run(untraced("none"), kGate + Words{"--skip", "100"}).program->launches_counted, 400);
  EXPECT_EQ(run(untraced("none"), kGate + Words{"--launches", "2"}).program->launches_left_out, 498);
  EXPECT_EQ(run(untraced("none"), kGate + Words{"--budget", "0"}).program->launches_counted, 3);
}

TEST_F(GateOnGpu, FailsOnWhatATraceCannotSee) {
  run(untraced("texture"), kGate, 1);
  EXPECT_THAT(run_.output, HasSubstr("the texture fetch at " + kPrograms + "untraced.cu:7 was not judged"));
  run(untraced("child"), kGate, 1);
  EXPECT_THAT(run_.output, HasSubstr("the launch of another kernel"));
  run(untraced("accepted"), kGate);
}

TEST_F(GateOnGpu, FailsOnLaunchesThatCouldNotBeCounted) {
  const Words lax = {"--fail-above", "100"};
  run(planted("conditional-graph", 30), lax, 1);
  EXPECT_THAT(run_.output, HasSubstr("were not counted"));
  run(planted("conditional-graph", 30), lax + Words{"--accept-unjudged", "launches"});
}

TEST_F(GateOnGpu, FailsOnTooFewBlocksForMuchWork) {
  const std::string add = compile("add", {"-lineinfo"}, "tests/data/cases/gates/small_grid_passes.cu");
  const Words gate = {"--fail-slowdown", "1.5"};
  for (const Words& shape : {Words{"1", "1", "1048576"}, Words{"1", "256", "1600000"}}) {
    EXPECT_THAT(run(Words{add} + shape, gate, 1).results.at(0).findings,
                testing::Contains(testing::Field(&Finding::cause, Cause::low_occupancy)));
  }
  run({add, "1", "256", "1000"}, gate);
  run({add, "4096", "256", "1048576"}, gate);
}

TEST_F(GateOnGpu, FailsOnAProcessThatDied) {
  const Words program = Words{"sh", "-c", R"("$@"; true)", "sh"} + planted("abort", 2);
  EXPECT_EQ(run(program, {"--fail-above", "100"}, 1).program->processes_unfinished, 1);
}

}  // namespace
}  // namespace coalcheck::pipeline
