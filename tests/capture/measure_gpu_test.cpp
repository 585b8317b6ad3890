// Counting and timing on a real GPU.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <filesystem>
#include <map>

#include "cli_run.h"
#include "harness/gpu_test.h"
#include "support/error.h"
#include "types/names.h"

namespace coalcheck::capture {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

const Words kCounters = {"--via", "counters"};

class OnGpu : public test::GpuTest {
 protected:
  static std::vector<Result> results(const Words& arguments) {
    const CliRun run = run_coalcheck(arguments);
    EXPECT_EQ(run.exit_code, 0) << run.output;
    EXPECT_THAT(run.report.results, Not(IsEmpty()));
    return run.report.results;
  }
};

// By line, buffer and kind: requests, and what they cost and had to.
std::map<std::string, std::array<uint64_t, 3>> counts(const Result& result) {
  std::map<std::string, std::array<uint64_t, 3>> rows;
  for (const Access& access : result.accesses) {
    auto& row = rows[fmt::format("{} {} {} {}", to_string(access.source), access.buffer,
                                 name_of(access.space), name_of(access.op))];
    row[0] += access.traffic.requests;
    row[1] += access.traffic.sectors + access.traffic.wavefronts;
    row[2] += access.traffic.ideal_sectors + access.traffic.ideal_wavefronts;
  }
  return rows;
}

TEST_F(OnGpu, EveryVariantOfEveryPatternCountsAsOnTheCpu) {
  for (const auto& recipe : std::filesystem::directory_iterator("patterns")) {
    if (recipe.path().stem() == "index") continue;  // It is the recipe behind --index.
    const Words pattern = {"--pattern", recipe.path().stem()};
    const std::vector<Result> measured = results(pattern + kCounters);
    const std::vector<Result> computed =
        results(pattern + Words{"--via", "cpu", "--exact", "--arch", to_string(measured.at(0).arch)});
    ASSERT_EQ(measured.size(), computed.size());
    for (size_t variant = 0; variant < measured.size(); ++variant) {
      SCOPED_TRACE(fmt::format("{}, variant {}", pattern[1], variant));
      EXPECT_EQ(counts(measured[variant]), counts(computed[variant]));
      EXPECT_EQ(measured[variant].verdict, computed[variant].verdict);
      EXPECT_EQ(measured[variant].not_judged, computed[variant].not_judged);
      EXPECT_EQ(measured[variant].notes, computed[variant].notes);
      EXPECT_TRUE(measured[variant].timing);
    }
  }
}

TEST_F(OnGpu, EachPointOfASweepGetsItsOwnHardwareTotals) {
  for (const Result& result :
       results(Words{"--type", "char", "--sweep", "stride=1..20", "--sweep", "offset=0..7"} + kCounters)) {
    const HardwareCounters hardware = result.hardware.value();
    EXPECT_EQ(hardware.gld_requests + hardware.gst_requests, result.global_traffic().requests);
    EXPECT_EQ(hardware.gld_transactions + hardware.gst_transactions, result.global_traffic().sectors);
  }
}

TEST_F(OnGpu, AStridedCopyReadsWholeSectorsFromDram) {
  const Timing timing = results({"--pattern", "stride=8", "--type", "float", "--time"}).at(0).timing.value();
  const double useful_read_bytes = timing.useful_bytes_per_second * timing.median_ns * 1e-9 / 2;
  EXPECT_GT(static_cast<double>(timing.dram_read_bytes.value()), 7 * useful_read_bytes);
  EXPECT_LT(timing.useful_bytes_per_second, timing.peak_bytes_per_second);
}

TEST_F(OnGpu, EveryReplayStartsFromTheSameBuffersAndVariables) {
  const Words input =
      test_kernel("spoils_its_input<<<1, 32>>>(flags, out, in)") + Words{"--data", "flags=iota"};
  EXPECT_EQ(results(input + kCounters).at(0).hardware, (HardwareCounters{2, 8, 2, 8}));
  EXPECT_EQ(results(test_kernel("spoils_a_variable<<<1, 32>>>(out)") + kCounters).at(0).hardware,
            (HardwareCounters{1, 1, 2, 5}));
}

TEST_F(OnGpu, EachLaunchStartsFromTheSameVariables) {
  const std::string launch = "spoils_a_variable<<<1, 32>>>(out)";
  const std::vector<Result> both = results(test_kernel(launch) + Words{"--launch", launch} + kCounters);
  EXPECT_EQ(counts(both.at(0)), counts(both.at(1)));
}

TEST_F(OnGpu, ABlockMayHaveMoreThan48KiBOfSharedMemory) {
  const Result result = results(test_kernel("large_tile<<<1, 32, 65536>>>(out)") + kCounters).at(0);
  EXPECT_THAT(result.accesses, Contains(testing::Field(&Access::verdict, Verdict::bank_conflict)));
}

TEST_F(OnGpu, AKernelsPrintfStaysOutOfTheReport) {
  const CliRun run = run_coalcheck(test_kernel("prints<<<1, 32>>>(out)") + kCounters);
  EXPECT_EQ(run.exit_code, 0);
  EXPECT_THAT(run.output, Not(HasSubstr("from the kernel\n")));
}

TEST_F(OnGpu, AKernelThatTheCpuCannotExecuteIsStillCounted) {
  const Result result = results(test_kernel("gpu_only<<<1, 32>>>(out)") + kCounters).at(0);
  EXPECT_EQ(result.global_traffic(), Traffic::of_sectors(1, 8, 4));
  EXPECT_FALSE(result.accesses.at(0).cause);
  EXPECT_THAT(result.notes, Contains(HasSubstr("The CPU couldn't execute this kernel")));
}

TEST_F(OnGpu, TheTimeoutEndsALongKernel) {
  const CliRun run =
      run_coalcheck(test_kernel("sleeps<<<1, 32>>>(out, 10000)") + kCounters + Words{"--timeout", "0.2"});
  EXPECT_EQ(run.exit_code, 2);
  EXPECT_THAT(run.output, HasSubstr("still running on the GPU after 0.2 s"));
}

}  // namespace
}  // namespace coalcheck::capture
