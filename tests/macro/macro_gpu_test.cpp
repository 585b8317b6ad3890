#include <fmt/ranges.h>

#include "capture/kernel_workload.h"
#include "harness/gpu_test.h"
#include "macro/totals.h"
#include "pipeline/analyse.h"
#include "support/files.h"
#include "support/process.h"
#include "support/text.h"
#include "support/toolkit.h"

namespace coalcheck::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

using MacroOnGpu = GpuTest;

TEST_F(MacroOnGpu, AgreesWithTheCountersAndWarnsOnce) {
  const TemporaryFolder folder;
  const std::string program = folder.path() / "program";
  const ToolRun built = run_tool(
      {require_in_toolkit("nvcc"), "-arch=native", "-Iinclude", "tests/macro/main.cu", "-o", program});
  ASSERT_TRUE(built.succeeded) << built.output;
  const std::string output = run_tool({program}).output;

  const launch::KernelPlan plan = divergent_launches();
  std::string measured;
  for (const Result& result :
       pipeline::analyse(capture::kernel_workload({&plan, 1}), {.via = Via::counters, .quick = true})
           .results) {
    measured += fmt::format("{}\n", fmt::join(load_totals(result), " "));
  }
  EXPECT_EQ(split(trim(measured), '\n').size(), 4U);
  EXPECT_THAT(output, HasSubstr(measured));
  EXPECT_THAT(output,
              ContainsRegex(
                  "totals.cu:[0-9]+: warning: in.2 . i. is not coalesced: a warp touches 8 sectors where 4"));
  EXPECT_EQ(output.find("warning"), output.rfind("warning"));
  EXPECT_THAT(output, HasSubstr("cudaSuccess\ncudaErrorAssert\n"));
}

}  // namespace
}  // namespace coalcheck::test
