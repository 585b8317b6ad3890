// Which source counts, and what users are told, in each way that a GPU can be missing or refuse.
#include <gmock/gmock.h>

#include "cli_run.h"

namespace coalcheck::capture {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

const Words kPoint = {"--pattern", "stride=4", "--type", "char"};
const Words kCounters = kPoint + Words{"--via", "counters"};

void expect_computed(const CliRun& run, const std::string& why) {
  ASSERT_EQ(run.exit_code, 0) << run.output;
  EXPECT_EQ(run.report.results.at(0).via, Via::cpu);
  EXPECT_EQ(run.report.results.at(0).global_traffic(), Traffic::of_sectors(1024, 4096, 1024));
  EXPECT_FALSE(run.report.results.at(0).hardware);
  EXPECT_THAT(run.report.notes, ElementsAre(AllOf(HasSubstr("computed on the CPU"), HasSubstr(why))));
}

void expect_refused(const CliRun& run, int exit_code, const std::string& why) {
  EXPECT_EQ(run.exit_code, exit_code);
  EXPECT_THAT(run.output, HasSubstr(why));
  EXPECT_EQ(std::ranges::count(run.output, '\n'), 1) << run.output;
  EXPECT_THAT(run.report.results, IsEmpty());
}

TEST(Source, WithoutADriverAutoFallsBackAndCountersFail) {
  const CliRun run = run_without_driver(kPoint);
  expect_computed(run, "no NVIDIA driver");
  EXPECT_FALSE(run.report.device);
  expect_refused(run_without_driver(kCounters), 3, "no NVIDIA driver");
}

struct Failure {
  const char* staged;
  const char* told;
};

void PrintTo(const Failure& failure, std::ostream* out) { *out << failure.staged; }

class DriverFailure : public testing::TestWithParam<Failure> {};

INSTANTIATE_TEST_SUITE_P(Source, DriverFailure,
                         testing::Values(Failure{"cuInit=100", "sees no GPU"}, Failure{"cuInit=34", "stub"},
                                         Failure{"cuInit=803", "failed to start"},
                                         Failure{"cuDevicePrimaryCtxRetain=46", "create a context"},
                                         Failure{"cuMemAlloc_v2=2", "failed to allocate"},
                                         Failure{"cuModuleLoadData=209", "load the compiled code"},
                                         Failure{"cuLaunchKernel=1", "launch the kernel"}));

TEST_P(DriverFailure, LeavesAutoWithTheCpuAndFailsCounters) {
  const CliRun run = run_on_fake_gpu(kPoint, GetParam().staged);
  expect_computed(run, GetParam().told);
  EXPECT_FALSE(run.report.device);
  expect_refused(run_on_fake_gpu(kCounters, GetParam().staged), 3, GetParam().told);
}

class CuptiFailure : public testing::TestWithParam<Failure> {};

INSTANTIATE_TEST_SUITE_P(
    Source, CuptiFailure,
    testing::Values(
        Failure{"cuptiProfilerInitialize=35", "NVreg_RestrictProfilingToAdminUsers=0"},
        Failure{"cuptiSassMetricsEnable=35", "CAP_SYS_ADMIN"},
        Failure{"cuptiSassMetricsEnable=26", "in use by another process"},
        Failure{"cuptiSassMetricsEnable=23", "held by another tool"},
        Failure{"cuptiSubscribe=39", "PyTorch's"}, Failure{"cuptiSubscribe=15", "driver is older"},
        Failure{"cuptiDeviceGetChipName=27", "can't profile this GPU"},
        Failure{"cuptiProfilerInitialize=33", "virtual GPU has no counters"},
        Failure{"cuptiProfilerInitialize=40", "hypervisor"},
        Failure{"cuptiProfilerInitialize=41", "confidential computing"},
        Failure{"cuptiProfilerInitialize=42", "CMP"}, Failure{"cuptiProfilerInitialize=43", "MIG"},
        Failure{"cuptiProfilerInitialize=44", "SLI"}, Failure{"cuptiProfilerInitialize=45", "WSL"},
        Failure{"cuptiSassMetricsGetMetrics=999", "failed to list the SASS metrics"},
        Failure{"cuptiSassMetricsSetConfig=8", "failed to configure the SASS metrics"},
        Failure{"cuptiSassMetricsFlushData=999", "failed to read the SASS metrics"}));

TEST_P(CuptiFailure, LeavesAutoWithTheCpuAndATimeAndFailsCounters) {
  const CliRun run = run_on_fake_gpu(kPoint, GetParam().staged);
  expect_computed(run, GetParam().told);
  EXPECT_TRUE(run.report.results.at(0).timing);
  EXPECT_EQ(run.report.device, (GpuIdentity{"Fake H100", {90}}));
  expect_refused(run_on_fake_gpu(kCounters, GetParam().staged), 3, GetParam().told);
}

class HardwareFailure : public testing::TestWithParam<Failure> {};

INSTANTIATE_TEST_SUITE_P(
    Source, HardwareFailure,
    testing::Values(Failure{"cuptiProfilerHostConfigAddMetrics=17", "find the hardware counters"},
                    Failure{"cuptiRangeProfilerEnable=35", "no permission"},
                    Failure{"cuptiRangeProfilerStart=26", "DCGM"},
                    Failure{"cuptiRangeProfilerStop=999", "stop the hardware counters"},
                    Failure{"cuptiRangeProfilerDecodeData=999", "read the hardware counters"},
                    Failure{"dropped=1", "dropped 1"}));

TEST_P(HardwareFailure, LeavesAutoWithoutTotalsAndFailsCounters) {
  const CliRun run = run_on_fake_gpu(kPoint, GetParam().staged);
  const Result& result = run.report.results.at(0);
  EXPECT_EQ(result.via, Via::counters);
  EXPECT_FALSE(result.hardware);
  EXPECT_TRUE(result.timing);
  EXPECT_THAT(run.report.notes, ElementsAre(HasSubstr(GetParam().told)));
  expect_refused(run_on_fake_gpu(kCounters, GetParam().staged), 3, GetParam().told);
}

TEST(Source, ViaCpuNeverTouchesTheDriver) {
  const CliRun run = run_on_fake_gpu(kPoint + Words{"--via", "cpu"});
  EXPECT_EQ(run.report.results.at(0).via, Via::cpu);
  EXPECT_THAT(run.calls, IsEmpty());
  EXPECT_THAT(run.report.notes, IsEmpty());
}

TEST(Source, AnotherArchThanTheGpusImpliesTheCpu) {
  const Words other = {"--arch", "sm_80"};
  const CliRun run = run_on_fake_gpu(kPoint + other);
  expect_computed(run, "Fake H100 is sm_90");
  EXPECT_EQ(run.report.results.at(0).arch, Arch{80});
  expect_refused(run_on_fake_gpu(kCounters + other), 2, "leave out --arch or --via counters");
  EXPECT_EQ(run_on_fake_gpu(kPoint + Words{"--arch", "sm_90"}).report.results.at(0).via, Via::counters);
}

TEST(Source, RefusesAGpuThatIsNotThere) {
  expect_refused(run_on_fake_gpu(kPoint + Words{"--device", "1"}), 2, "the only one is 0");
}

TEST(Source, RefusesFlagsThatContradictEachOther) {
  for (const Words& flags :
       {Words{"--via", "trace"}, Words{"--quick", "--time"}, Words{"--via", "cpu", "--time"},
        Words{"--via", "cpu", "--device", "0"}, Words{"--via", "counters", "--sweep", "arch=sm_13,sm_90"}}) {
    const CliRun run = run_on_fake_gpu(kPoint + flags);
    EXPECT_EQ(run.exit_code, 2) << run.output;
    EXPECT_THAT(run.calls, IsEmpty());
  }
}

}  // namespace
}  // namespace coalcheck::capture
