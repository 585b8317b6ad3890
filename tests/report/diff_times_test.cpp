#include <gmock/gmock.h>

#include "report/diff/diff.h"
#include "report/estimated.h"

namespace coalcheck::report {
namespace {

using namespace samples;
using testing::HasSubstr;
using testing::StartsWith;

struct Version {
  double ns = 1e5;
  uint64_t step_bytes = 4;
  uint64_t size = 1;  // Scales the bytes, the threads and the requests.
  double gain = 1;
  std::string name = "k";
};

Report report_of(const Version& run) {
  const Access row = access(Op::load, "in", 3, {.step_bytes = run.step_bytes, .requests = 16 * run.size});
  Result made = estimated(result(run.name, {row}), run.ns,
                          run.gain == 1 ? std::vector<double>{} : std::vector{run.gain});
  made.estimate->distinct_bytes *= run.size;
  made.estimate->threads *= run.size;
  return alone(made);
}

bool fails(const Report& before, const Report& after) { return compare(before, after, 2).regressed(); }
bool fails(const Version& before, const Version& after) { return fails(report_of(before), report_of(after)); }

// A call of aten::linear with this many outputs, which is made `calls` times and takes one kernel.
Report linear(const std::string& kernel, uint64_t outputs, double ns, uint64_t calls, double gain = 1) {
  Result made =
      report_of({.ns = ns, .step_bytes = gain > 1 ? 64U : 4U, .gain = gain, .name = kernel}).results[0];
  made.coverage = {Coverage::Unit::launches, 1, calls};
  made.kernel_time = {ns, 3};
  made.library_kernel = true;
  made.operator_call = {"aten::linear", {{outputs, 1024}}, {{1024, 1}}, {"bfloat16"}, "head", "",
                        {{"a.py", 3}}};
  return samples::report(Report::Kind::program, {made});
}

TEST(DiffTimes, ComparesPyTorchByItsCallsWhicheverKernelsTheyTake) {
  const Report odd = linear("align1", 32001, 2.8e6, 10, 7), padded = linear("nvjet", 32008, 4e5, 1000);
  EXPECT_THAT(to_text(compare(odd, padded, 2), false), StartsWith("IMPROVED  measured to be 7.0× faster\n"));
  EXPECT_TRUE(fails(padded, odd));
  EXPECT_FALSE(fails(padded, linear("other", 128032, 1.6e6, 5)));

  Report more = padded;
  more.results.push_back(odd.results[0]);
  more.results[1].operator_call.value().module = "second";
  EXPECT_THAT(to_text(compare(padded, more, 2), false), HasSubstr("new, and 7.0× slower than it need be"));
  EXPECT_FALSE(fails(more, padded));
  more.results[1].coverage.total = 1;  // As a model's weights are converted once.
  EXPECT_FALSE(fails(padded, more));
}

TEST(DiffTimes, FailsASlowdownWithEveryAccessCoalescedWhateverTheNames) {
  EXPECT_TRUE(fails(Version{}, {.ns = 1.3e5, .name = "other"}));
  EXPECT_FALSE(fails({.ns = 1.3e5}, Version{}));
  EXPECT_FALSE(fails(Version{}, {.ns = 1.05e5}));
  EXPECT_FALSE(compare(report_of({}), report_of({.ns = 1.3e5}), 50).regressed());
  EXPECT_THAT(to_text(compare(report_of({}), report_of({.ns = 4e5}), 2), false),
              StartsWith("REGRESSED  estimated to be 4.0× slower"));
}

TEST(DiffTimes, PassesAWorseAccessOnlyIfTheLaunchIsClearlyFaster) {
  EXPECT_FALSE(fails(Version{}, {.ns = 5e4, .step_bytes = 12}));
  EXPECT_TRUE(fails(Version{}, {.ns = 9.5e4, .step_bytes = 12}));
  // Faster only because there is less to do.
  EXPECT_TRUE(fails({.ns = 8e5, .size = 8}, {.ns = 2e5, .step_bytes = 12}));
}

TEST(DiffTimes, TakesALargerProblemAloneForNoRegression) {
  for (const double ns : {4e5, 8e5, 3e6}) EXPECT_FALSE(fails(Version{}, {.ns = ns, .size = 4})) << ns;
  EXPECT_THAT(to_text(compare(report_of({}), report_of({.ns = 4e5, .size = 4}), 2), false),
              HasSubstr("for 4.0× the work"));
  EXPECT_TRUE(fails(Version{}, {.ns = 1.2e6, .size = 4, .gain = 3}));
}

TEST(DiffTimes, TakesNeitherMoreThreadsNorMoreBytesAloneForMoreWork) {
  Report slow = report_of({.ns = 4e5});
  slow.results[0].estimate->threads *= 32;
  EXPECT_TRUE(fails(report_of({}), slow));
  slow = report_of({.ns = 4e5});
  slow.results[0].estimate->distinct_bytes *= 8;
  EXPECT_TRUE(fails(report_of({}), slow));
}

TEST(DiffTimes, TakesPaddingForNoMoreWorkAndNoImprovement) {
  Report packed = report_of({.step_bytes = 12});
  Report padded = report_of({.ns = 1.25e5, .size = 2});
  padded.results[0].estimate->distinct_bytes = 5 << 18;
  EXPECT_FALSE(fails(packed, padded));
  packed.results[0].launch = "k<12><<<64, 256>>>(in)";
  padded.results[0].launch = "k<16><<<64,256>>>(in)";
  EXPECT_TRUE(fails(packed, padded));
  EXPECT_EQ(compare(packed, padded, 2).count(Change::Kind::improved), 0);
}

TEST(DiffTimes, JudgesSmallLaunchesByAGridThatFillsTheGpu) {
  const auto small = [](double filled_ns, double fill) {
    Report report = report_of({.ns = filled_ns});
    Estimate& estimate = *report.results[0].estimate;
    estimate.ns = 5e3;
    estimate.fills_gpu = false;
    estimate.fill = fill;
    return report;
  };
  EXPECT_TRUE(fails(small(1e5, 512), small(3e5, 512)));
  EXPECT_FALSE(fails(small(1e5, 512), small(2e5, 1024)));
}

TEST(DiffTimes, DecidesNothingOnADoubtOrAcrossGpus) {
  Report fast = report_of({.ns = 1e4, .step_bytes = 12});
  fast.results[0].estimate->doubt = Doubt::tensor_cores;
  EXPECT_TRUE(fails(report_of({}), fast));
  Report slow = report_of({.ns = 1e6});
  slow.results[0].estimate->gpu = "t4";
  EXPECT_FALSE(fails(report_of({}), slow));
  EXPECT_THAT(to_text(compare(report_of({}), slow, 2), false), HasSubstr("Times were not compared"));
}

TEST(DiffTimes, FailsAnEstimateThatHasBecomeDoubtful) {
  Report rough = report_of({});
  rough.results[0].estimate->doubt = Doubt::tensor_cores;
  EXPECT_TRUE(fails(report_of({}), rough));
  EXPECT_FALSE(fails(rough, rough));
  EXPECT_FALSE(fails(rough, report_of({})));
}

TEST(DiffTimes, ComparesOnlyTheAccessesOfAReportFromBeforeTheHashes) {
  Report slow = report_of({.ns = 1e6}), strided = report_of({.ns = 1e3, .step_bytes = 32});
  slow.results[0].estimate->gpu_hash = strided.results[0].estimate->gpu_hash = "5d";
  EXPECT_FALSE(fails(report_of({}), slow));
  EXPECT_TRUE(fails(report_of({}), strided));
}

TEST(DiffTimes, ComparesMeasuredCallsOfAnyVersionButOfOneGpu) {
  const Report before = linear("gemm", 4096, 1e5, 10);
  Report after = linear("gemm", 4096, 4e5, 10);
  after.tool_version = "9.0.0";
  EXPECT_TRUE(fails(before, after));
  after.device = {"Tesla T4", {75}};
  EXPECT_FALSE(fails(before, after));
  EXPECT_EQ(compare(before, after, 2).exit_code(), ExitCode::cannot_measure);
}

TEST(DiffTimes, ExcusesOtherArgumentsOnlyForTheSameCode) {
  Report before = report_of({}), after = report_of({.ns = 4e5});
  before.results[0].launch = "k<<<64, 256>>>(in, 10)";
  after.results[0].launch = "k<<<64, 256>>>(in, 40)";
  before.results[0].code_hash = after.results[0].code_hash = "c0";
  EXPECT_FALSE(fails(before, after));
  after.results[0].code_hash = "c1";
  EXPECT_TRUE(fails(before, after));
}

TEST(DiffTimes, ExcusesNoNewFindingThatAnotherProblemBrings) {
  Report before = report_of({.size = 4}), after = report_of({.ns = 4e6, .gain = 40});
  before.results[0].code_hash = after.results[0].code_hash = "c0";
  EXPECT_TRUE(fails(before, after));
}

TEST(DiffTimes, BlamesNewCodeForAllThatTheSameCallDoesInAddition) {
  Report before = report_of({}), after = report_of({.ns = 4e5, .size = 4});
  after.results[0].estimate->threads = before.results[0].estimate->threads;
  before.results[0].launch = "k<<<64, 256>>>(in, 10)";
  after.results[0].launch = "k<<<64, 256>>>(data, 10, scratch)";
  before.results[0].code_hash = after.results[0].code_hash = "c0";
  EXPECT_FALSE(fails(before, after));
  after.results[0].code_hash = "c1";
  EXPECT_TRUE(fails(before, after));
}

TEST(DiffTimes, ComparesAProgramsMeasuredTimesBeyondTheirNoise) {
  const auto run = [](double each_ns, uint64_t launches) {
    Report report = report_of({});
    report.kind = Report::Kind::program;
    Result& result = report.results[0];
    result.coverage = {Coverage::Unit::launches, 1, launches};
    result.estimate->doubt = Doubt::from_counts;
    result.kernel_time = {each_ns, 1};
    return report;
  };
  EXPECT_THAT(to_text(compare(run(1e5, 10), run(2e5, 30), 2), false),
              StartsWith("REGRESSED  measured to be 2.0× slower"));
  EXPECT_FALSE(fails(run(1e5, 10), run(1.4e5, 30)));
  EXPECT_FALSE(fails(run(2e3, 10), run(6e3, 10)));
}

TEST(DiffTimes, NeverTakesCodeThatDidNotRunForSpeed) {
  Report fast = report_of({.ns = 1e4});
  fast.results[0].unreached = {{{"k.cu", 4}, "load", ""}};
  const Diff diff = compare(report_of({}), fast, 2);
  EXPECT_TRUE(diff.regressed());
  EXPECT_EQ(diff.count(TimeChange::Kind::faster), 0);
}

TEST(DiffTimes, ListsAnAcceptedSlowdownWithoutFailing) {
  Report slow = report_of({.ns = 4e5, .gain = 4});
  slow.results[0].estimate->unaccepted_slowdown = 1;
  EXPECT_EQ(compare(report_of({}), slow, 2).count(TimeChange::Kind::accepted), 1);
  EXPECT_FALSE(fails(report_of({}), slow));
}

TEST(DiffTimes, PairsLaunchesByTheirLines) {
  Report before =
      samples::report(Report::Kind::kernel, {result("k", {load(3, 4)}), result("k", {load(3, 32)})});
  before.results[0].launch = "k<<<1, 32>>>(a)";
  before.results[1].launch = "k<<<1, 32>>>(b)";
  Report after = before;
  std::swap(after.results[0], after.results[1]);
  EXPECT_FALSE(fails(before, after));
  std::swap(after.results[0].launch, after.results[1].launch);
  EXPECT_TRUE(fails(before, after));
}

}  // namespace
}  // namespace coalcheck::report
