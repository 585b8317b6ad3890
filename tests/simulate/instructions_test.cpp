#include "harness/harness.h"
#include "launch/contents.h"
#include "simulate/instruction_cases.h"

namespace coalcheck::test {
namespace {

class Instructions : public testing::TestWithParam<const char*> {};

TEST_P(Instructions, GiveWhatTheGpuGave) {
  auto recorded = recorded_results();
  const launch::Contents inputs = launch::contents_of(instruction_inputs());
  size_t cases = 0;
  for (const InstructionCase& each : instruction_cases()) {
    if (each.family != GetParam()) continue;
    launch::Launch launch =
        launch_of_ptx(each.ptx(), fmt::format("run<<<1, {}>>>(out, in, cells)", kCaseThreads));
    launch.buffers[1].contents = inputs;
    const auto results = InstructionCase::kept(values_of<uint64_t>(execute(launch).buffers[0]));
    EXPECT_EQ(each.compare(results, recorded[each.text]), "") << each.text;
    ++cases;
  }
  EXPECT_GT(cases, 10U);
}

INSTANTIATE_TEST_SUITE_P(ByFamily, Instructions,
                         testing::Values("integer", "bits", "float", "half", "comparison", "conversion",
                                         "collective", "memory", "matrix", "video"));

}  // namespace
}  // namespace coalcheck::test
