#include <gmock/gmock.h>

#include "cli_run.h"

namespace coalcheck::capture {
namespace {

using testing::ContainsRegex;

TEST(Doctor, PassesWithoutADriverAndSaysWhatIsMissing) {
  const CliRun run = run_without_driver({"doctor"});
  EXPECT_EQ(run.exit_code, 0);
  EXPECT_THAT(run.output, ContainsRegex("ok +NVRTC [^\n]* 1[0-9][.][0-9]+, /[^\n]*libnvrtc"));
  EXPECT_THAT(run.output, ContainsRegex("ok +nvcc [^\n]* 1[0-9][.][0-9.]+, /[^\n]*nvcc\n"));
  EXPECT_THAT(run.output, ContainsRegex("NO +Driver +there is no NVIDIA driver"));
  EXPECT_THAT(run.output, ContainsRegex("NO +run --via counters[^\n]*there is no GPU"));
}

TEST(Doctor, FailsWithoutAToolkit) {
  const CliRun run = run_coalcheck({"doctor"}, {"COALCHECK_CUDA_ROOT=/nonexistent"});
  EXPECT_EQ(run.exit_code, 3);
  EXPECT_THAT(run.output, ContainsRegex("NO +NVRTC [^\n]*set COALCHECK_CUDA_ROOT"));
}

TEST(Doctor, TriesEachCapabilityOfAGpu) {
  const CliRun run = run_on_fake_gpu({"doctor"});
  EXPECT_THAT(run.output, ContainsRegex("ok +GPU 0 +Fake H100, sm_90, 80 GiB\nok +SASS metrics[^\n]*\n"
                                        "ok +Range profiler[^\n]*\nok +Timing[^\n]*3352 GB/s"));
}

TEST(Doctor, GivesTheRemedyForDeniedCounters) {
  const CliRun run = run_on_fake_gpu({"doctor"}, "cuptiProfilerInitialize=35");
  EXPECT_EQ(run.exit_code, 0);
  EXPECT_THAT(run.output, ContainsRegex("NO +SASS metrics[^\n]*CAP_SYS_ADMIN"));
  EXPECT_THAT(run.output, ContainsRegex("ok +Timing"));
  EXPECT_THAT(run.output, ContainsRegex("ok +run --via trace[^\n]*\nNO +run --via counters"));
}

TEST(Doctor, DoesNotPromiseRunWithADriverOlderThanTheToolkit) {
  EXPECT_THAT(run_on_fake_gpu({"doctor"}, "cuDriverGetVersion=12040").output,
              ContainsRegex("NO +run --via trace +the driver is for CUDA 12.4, older than the toolkit's"));
}

}  // namespace
}  // namespace coalcheck::capture
