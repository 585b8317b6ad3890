#include "capture/kernel_workload.h"
#include "launch/syntax/bind.h"
#include "macro/totals.h"
#include "ptx/module.h"
#include "support/files.h"

namespace coalcheck::test {
namespace {

launch::Launch compiled_by_nvrtc(const std::string& kernel, const std::string& rest,
                                 std::vector<std::string> options = {}) {
  const std::string path = std::filesystem::absolute("tests/macro/totals.cu");
  options.emplace_back("-Iinclude");
  launch::Compiled compiled =
      launch::compile_with_nvrtc({path, read_text(path, 1 << 20)}, {kernel}, options, {});
  launch::Launch result{.code = compiled.code, .symbol = compiled.symbols[kernel]};
  const launch::LaunchLine line(kernel + rest, "test");
  launch::bind_shape(result, line, {});
  launch::bind_arguments(result, line, {});
  return result;
}

TEST(Macro, CountsWhatTheSimulatorCounts) {
  const launch::KernelPlan plan = divergent_launches();
  for (const launch::Point& point : capture::kernel_workload({&plan, 1})({})) {
    const simulate::Outcome outcome = execute(point.launch);
    EXPECT_EQ(values_of<unsigned>(outcome.buffers[2]), load_totals(test::judged(outcome.result)))
        << point.name;
  }
}

TEST(Macro, AssertsWithNvrtc) {
  EXPECT_EQ(judged(compiled_by_nvrtc("asserts", "<<<1, 32>>>(out, 1)")).verdict, Verdict::coalesced);
  EXPECT_FAILURE(2, "fails the assertion", execute(compiled_by_nvrtc("asserts", "<<<1, 32>>>(out, 2)")));
}

TEST(Macro, WarnsWithNvrtcAndLeavesTheAccessAsItWas) {
  const Result result = judged(compiled_by_nvrtc("warns", "<<<2, 64>>>(out, in)"));
  EXPECT_THAT(result.notes, testing::Contains(testing::HasSubstr("printf")));
  EXPECT_EQ(row(result, "in").traffic, Traffic::of_sectors(4, 32, 16));
}

TEST(Macro, CompilesAway) {
  const launch::Launch launch = compiled_by_nvrtc("warns", "<<<2, 64>>>(out, in)", {"-DCOALCHECK_DISABLE"});
  for (const ptx::Function& function : launch.code->module->functions) {
    for (const ptx::Instruction& instruction : function.body) {
      EXPECT_THAT(instruction.opcode,
                  testing::Not(testing::AnyOf("match", "vote", "activemask", "call", "atom")));
    }
  }
  EXPECT_EQ(judged(launch).accesses.size(), 2U);
}

}  // namespace
}  // namespace coalcheck::test
