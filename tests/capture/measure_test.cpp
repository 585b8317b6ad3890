// Counting and timing, against the stand-ins for a GPU.
#include <gmock/gmock.h>

#include "cli_run.h"

namespace coalcheck::capture {
namespace {

using testing::Contains;
using testing::Each;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

const Words kPoint = {"--pattern", "stride=4", "--type", "char", "--via", "counters"};

TEST(Measure, ReportsRecordedCountsWithTheCpusBuffersAndCauses) {
  const CliRun run = run_on_fake_gpu(kPoint);
  const Result& result = run.report.results.at(0);
  EXPECT_EQ(result.via, Via::counters);
  EXPECT_EQ(result.hardware, (HardwareCounters{512, 2048, 512, 2048}));
  EXPECT_THAT(result.accesses,
              testing::UnorderedElementsAre(Field(&Access::buffer, "in"), Field(&Access::buffer, "out")));
  EXPECT_THAT(result.accesses, Each(Field(&Access::traffic, Traffic::of_sectors(512, 2048, 512))));
  EXPECT_THAT(result.accesses, Each(Field(&Access::cause, Cause::strided)));
  EXPECT_EQ(run.report.device, (GpuIdentity{"Fake H100", {90}}));
}

TEST(Measure, ReportsTheGpusCountsAndSaysSoWhereTheCpuDisagrees) {
  const Result result = run_on_fake_gpu({"--pattern", "stride=1", "--type", "char"}).report.results.at(0);
  EXPECT_EQ(result.verdict, Verdict::uncoalesced);  // The recording is of stride 4.
  EXPECT_THAT(result.notes, Contains(HasSubstr("the GPU measured 512 requests and 2048 sectors")));
}

TEST(Measure, GivesTheMedianTimeItsSpreadAndThePeak) {
  const Timing timing = run_on_fake_gpu(kPoint).report.results.at(0).timing.value();
  EXPECT_EQ(timing.median_ns, 1e6);
  EXPECT_EQ(timing.min_ns, 0.5e6);
  EXPECT_EQ(timing.max_ns, 2e6);
  EXPECT_EQ(timing.time_vs_baseline, 1);
  EXPECT_DOUBLE_EQ(timing.peak_bytes_per_second, 3.35232e12);
  EXPECT_GT(timing.useful_bytes_per_second * 1e-3, 50 << 20) << "The timed launch must exceed L2";
  EXPECT_FALSE(timing.dram_read_bytes);
}

TEST(Measure, EstimatesWithTheSizesOfAGpuThatHasNoDescription) {
  const auto dram_ns = [](const std::string& bus_bits) {
    const CliRun run = run_on_fake_gpu(kPoint, "", {"FAKE_GPU_BUS_BITS=" + bus_bits});
    const Estimate estimate = run.report.results.at(0).estimate.value();
    EXPECT_FALSE(estimate.calibrated);
    return estimate.busy_ns[static_cast<size_t>(Part::dram)] / estimate.fill;
  };
  EXPECT_NEAR(dram_ns("1280") / dram_ns("5120"), 4, 0.1);
}

TEST(Measure, AddsDramBytesWithTime) {
  EXPECT_GT(run_on_fake_gpu(kPoint + Words{"--time"}).report.results.at(0).timing.value().dram_read_bytes, 0);
}

TEST(Measure, LaunchesOnceWithQuick) {
  const CliRun run = run_on_fake_gpu(kPoint + Words{"--quick"});
  EXPECT_EQ(run.count("cuLaunchKernel"), 1);
  EXPECT_FALSE(run.report.results.at(0).hardware);
  EXPECT_FALSE(run.report.results.at(0).timing);
}

TEST(Measure, BatchesALargeSweepAndTimesItOnlyIfAsked) {
  const Words sweep = {"--type", "char", "--sweep", "offset=1..200"};
  const CliRun run = run_on_fake_gpu(sweep);
  ASSERT_THAT(run.report.results, SizeIs(200));
  EXPECT_THAT(run.report.results, Each(Field(&Result::hardware, testing::Ne(std::nullopt))));
  EXPECT_THAT(run.report.results, Each(Field(&Result::timing, std::nullopt)));
  EXPECT_LE(run.count("cuptiRangeProfilerStart"), 6);
  EXPECT_LE(run.count("cuMemAlloc"), 2);
  EXPECT_EQ(run.count("cuModuleLoadData"), 1);
  EXPECT_TRUE(run_on_fake_gpu(sweep + Words{"--time"}).report.results.at(199).timing);
}

TEST(Measure, PutsVariablesBackWithoutLoadingTheModuleAgain) {
  const std::string launch = "spoils_a_variable<<<1, 32>>>(out)";
  const CliRun run = run_on_fake_gpu(test_kernel(launch) + Words{"--launch", launch, "--quick"});
  EXPECT_EQ(run.count("cuLaunchKernel"), 2);
  EXPECT_EQ(run.count("cuModuleLoadData"), 1);
  EXPECT_EQ(run.count("cuModuleGetGlobal"), 1);
  EXPECT_EQ(std::ranges::count(run.calls, "cuMemsetD8_v2 12"), 1) << testing::PrintToString(run.calls);
}

TEST(Measure, RefusesAFootprintPastTheGpusMemoryBeforeAnyLaunch) {
  const CliRun run = run_on_fake_gpu({"--type", "float4", "--sweep", "stride=1,1000000"});
  EXPECT_EQ(run.exit_code, 2);
  EXPECT_THAT(run.output, HasSubstr("the GPU has 72 GiB free"));
  EXPECT_EQ(run.count("cuLaunchKernel"), 0);
}

TEST(Measure, GivesUpOnAKernelThatNeverEndsAndReleasesNothing) {
  const CliRun run = run_on_fake_gpu(test_kernel("sleeps<<<1, 32>>>(out, 1)") + Words{"--timeout", "0.05"},
                                     "cuStreamQuery=600");
  EXPECT_EQ(run.exit_code, 2);
  EXPECT_THAT(run.output, HasSubstr("raise --timeout"));
  EXPECT_EQ(run.calls.back(), "cuStreamQuery") << "Any other call would wait for the kernel";
}

TEST(Measure, BlamesTheKernelForAFaultEvenUnderAuto) {
  const CliRun run = run_on_fake_gpu({"--pattern", "stride=4"}, "cuStreamQuery=700");
  EXPECT_EQ(run.exit_code, 2);
  EXPECT_THAT(run.output, HasSubstr("the kernel failed on the GPU"));
}

TEST(Measure, KeepsTheCountsAfterCtrlC) {
  const CliRun run = run_on_fake_gpu({"--sweep", "stride=1..8"}, "cuptiRangeProfilerStart=-2");
  EXPECT_EQ(run.exit_code, 130);
  EXPECT_TRUE(run.report.interrupted);
  ASSERT_THAT(run.report.results, SizeIs(8));
  EXPECT_THAT(run.report.results, Each(Field(&Result::hardware, std::nullopt)));
}

TEST(Measure, RestoresWrittenBuffersBeforeEveryLaunch) {
  const CliRun run = run_on_fake_gpu(test_kernel("spoils_its_input<<<1, 32>>>(flags, out, in)") +
                                     Words{"--data", "flags=iota"});
  ASSERT_EQ(run.exit_code, 0) << run.output;
  EXPECT_GT(run.count("cuLaunchKernel"), 3);
  // Each timed run also launches the kernel that empties L2.
  EXPECT_EQ(run.count("cuMemcpyHtoD"), run.count("cuLaunchKernel") - run.report.results.at(0).timing->runs);
}

TEST(Measure, FallsBackWhereCuptiCountsNothing) {
  const CliRun run =
      run_on_fake_gpu(test_kernel("large_tile<<<1, 32, 65536>>>(out)"));  // It isn't in the recording.
  EXPECT_EQ(run.report.results.at(0).via, Via::cpu);
  EXPECT_THAT(run.report.notes, ElementsAre(HasSubstr("CUPTI counted none")));
  EXPECT_THAT(run.calls, Contains("cuFuncSetAttribute 65536"));
}

TEST(Measure, UnderAutoOnlyTimesALaunchThatWouldTakeTooLongToCount) {
  const CliRun run = run_on_fake_gpu(test_kernel("prints<<<1000000000, 1024>>>(out)"));
  EXPECT_EQ(run.report.results.at(0).via, Via::cpu);
  EXPECT_TRUE(run.report.results.at(0).timing);
  EXPECT_THAT(run.report.notes, ElementsAre(HasSubstr("would outlast --timeout")));
}

TEST(Measure, NeverLaunchesAKernelThatWouldFollowMissingPointers) {
  const Words strays = test_kernel("follows_pointers<<<1, 32>>>(out, rows)");
  const CliRun fell_back = run_on_fake_gpu(strays);
  EXPECT_EQ(fell_back.report.results.at(0).verdict, Verdict::depends_on_data);
  EXPECT_THAT(fell_back.report.notes, ElementsAre(HasSubstr("--data rows=FILE")));
  EXPECT_EQ(fell_back.count("cuLaunchKernel"), 0);
  const CliRun refused = run_on_fake_gpu(strays + Words{"--via", "counters"});
  EXPECT_EQ(refused.exit_code, 3);
  EXPECT_THAT(refused.output, HasSubstr("--data rows=FILE"));
  EXPECT_THAT(refused.report.results, IsEmpty());
}

}  // namespace
}  // namespace coalcheck::capture
