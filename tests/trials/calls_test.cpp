#include "trials/calls.h"

#include <gmock/gmock.h>

#include "report/wording/say.h"
#include "trials/pytorch/advice.h"

namespace coalcheck::trials {
namespace {

using pytorch::Caller;
using pytorch::Operand;
using pytorch::Operator;
using Sizes = std::vector<uint64_t>;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr uint32_t kFloat = 6, kBfloat = 15;

Operand tensor(uint32_t type, const Sizes& shape, const Sizes& strides) {
  Operand operand{type, static_cast<uint32_t>(shape.size())};
  std::ranges::copy(shape, operand.sizes.begin());
  std::ranges::copy(strides, operand.steps.begin());
  return operand;
}

// Ten launches of a millisecond, whose loads have excess, with the finding that a kernel's author would get.
Result kernel(const std::string& symbol, Cause cause = Cause::strided) {
  const Remedy remedy{.changes_layout = true, .text = "Write other C++.", .gain = 2};
  return {.name = "kernel",
          .symbol = symbol,
          .coverage = {Coverage::Unit::launches, 1, 10},
          .verdict = Verdict::uncoalesced,
          .accesses = {{.width_bytes = 2,
                        .traffic = Traffic::of_sectors(1 << 20, 32 << 20, 4 << 20),
                        .verdict = Verdict::uncoalesced,
                        .cause = cause}},
          .findings = {{.cause = cause, .accesses = {0}, .gain = 2, .remedies = {remedy}}},
          .estimate = Estimate{.ns = 1e6, .filled_ns = 1e6, .slowdown = 2},
          .kernel_time = KernelTime{1e6, 3}};
}

Caller called(const Operator& op) { return {{.frames = {{"train.py", 7}}, .written = op}, "", op}; }

SourceFiles files_with(const std::string& source = "") {
  return SourceFiles([=](const std::string&) { return source; });
}

void blame(const std::vector<CalledKernel>& kernels) {
  blame_calls(kernels, files_with());
  for (const CalledKernel& each : kernels) report::say(*each.result);
}

TEST(Calls, ALibrarysKernelNeverKeepsAdviceAboutItsCode) {
  Result result = kernel("k");
  const Caller caller = called({"aten::cat"});
  blame({{&result, &caller}});
  EXPECT_THAT(result.findings, IsEmpty());
  EXPECT_TRUE(result.only_moves_data);
  EXPECT_EQ(result.estimate.value().slowdown, 1);
}

TEST(Calls, AGeneratedKernelThatSkipsGetsThePythonLineAndAdviceAboutItsData) {
  Result fused = kernel("triton_poi_fused_mul_0", Cause::struct_field), cupy = kernel("cupy_add"),
         scattered = kernel("cupy_take", Cause::scattered);
  fused.findings[0].cause = Cause::chunk_per_thread;
  const Caller caller = called({});
  blame({{&fused, &caller}, {&cupy, &caller, true}, {&scattered, &caller, true}});
  for (const Result& result : {fused, cupy}) {
    EXPECT_THAT(result.findings.at(0).remedies.at(0).text, HasSubstr("Look for a transpose"));
    EXPECT_EQ(result.findings[0].remedies[0].gain_source, GainSource::bound);
    EXPECT_EQ(result.findings[0].source, (SourceLine{"train.py", 7}));
  }
  EXPECT_THAT(scattered.findings, IsEmpty());
}

TEST(Calls, TheUsersOwnKernelKeepsItsAdviceAndGetsThePythonLine) {
  Result result = kernel("mine");
  const Caller caller = called({});
  blame({{&result, &caller}});
  EXPECT_EQ(result.findings.at(0).remedies.at(0).text, "Write other C++.");
  EXPECT_EQ(result.findings[0].source, (SourceLine{"train.py", 7}));
}

TEST(Calls, TheCopiesWithWhichTheCompilerPadsAreBlamedOnTheOddSize) {
  const Caller function = called({"CompiledFunction", {tensor(kFloat, {1001, 64}, {64, 1})}});
  Caller product = function;
  product.launching = {"aten::mm", {tensor(kBfloat, {64, 1008}, {1008, 1})}};
  Result copies = kernel("triton_poi_fused_mm_t_2"), multiplies = kernel("gemm");
  const std::vector<CalledKernel> kernels = {{&copies, &function}, {&multiplies, &product}};
  blame_calls(kernels, files_with());
  EXPECT_EQ(advise_on_compilers_padding(kernels, files_with()).at(&copies).at(&copies).kernel, 0);
  report::say(copies);
  EXPECT_THAT(copies.findings.at(0).remedies.at(0).text, HasSubstr("output features to 1008"));
  EXPECT_DOUBLE_EQ(copies.findings[0].gain.value(), 2);
}

// A convolution, forward and backward, and a normalisation. Each of the three kernels takes 10 ms in all.
class TimedChange : public testing::Test {
 protected:
  TimedChange() {
    const SourceLine installed{"/venv/lib/python3.12/site-packages/nets/resnet.py", 90};
    forward_.call.frames = {
        installed, {installed.file, 200}, {"train.py", 2}, {"/usr/lib/python3.12/runpy.py", 9}};
    backward_ = forward_;
    backward_.backward = "ConvolutionBackward0";
  }

  Effects advise(const std::string& source = "") {
    const std::vector<CalledKernel> kernels = {
        {&results_[0], &forward_}, {&results_[1], &backward_}, {&results_[2], &norm_}};
    const std::vector<pytorch::Call> calls = {forward_.call, norm_.call};
    blame_calls(kernels, files_with());
    Effects effects = add_advice({{trial_}}, calls, kernels_by_line(kernels, calls), files_with(source));
    for (Result& result : results_) report::say(result);
    return effects;
  }

  Caller forward_ = called({"aten::conv2d", {tensor(kBfloat, {8, 8, 8, 8}, {512, 64, 8, 1})}});
  Caller backward_;
  Caller norm_ = called({"aten::batch_norm"});
  std::array<Result, 3> results_ = {kernel("fprop"), kernel("dgrad"), kernel("norm")};
  Trial trial_{.change = {ChangeKind::channels_last},
               .timed_share = 1,
               .times = {{0, {2e6, 1.2e6, 1, 20e6, 1, 1}}, {1, {1e6, 0.3e6, 1, 10e6, 1, 1}}}};
};

TEST_F(TimedChange, IsOneFindingOnTheUsersOwnLineForAllThatItReaches) {
  const Effects effects = advise("\nmodel(x)  # coalcheck: accept the data comes like this\n");
  EXPECT_THAT(results_[1].findings, IsEmpty());
  EXPECT_THAT(results_[2].findings, IsEmpty());
  const Finding& finding = results_[0].findings.at(0);
  EXPECT_DOUBLE_EQ(finding.gain.value(), 2);
  EXPECT_EQ(finding.remedies.at(0).gain_source, GainSource::measured);
  EXPECT_THAT(finding.evidence, HasSubstr("1 call of aten::conv2d and 1 call of aten::batch_norm"));
  EXPECT_EQ(results_[0].call_time, (CallTime{3e6, true}));
  EXPECT_THAT(finding.stack, ElementsAre(Field(&SourceLine::line, 90), Field(&SourceLine::file, "train.py")));
  EXPECT_EQ(finding.source.line, 2);
  EXPECT_EQ(results_[0].estimate.value().unaccepted_slowdown, 1);
  EXPECT_DOUBLE_EQ(effects.at(results_.data()).at(&results_[2]).kernel, 0.5);
}

TEST_F(TimedChange, IsDroppedIfALaterCallLosesWhatTheFirstGains) {
  trial_.times[1].after_ns = 1.8e6;
  EXPECT_THAT(advise(), IsEmpty());
  EXPECT_THAT(results_[0].findings, IsEmpty());
}

TEST_F(TimedChange, IsDroppedIfMuchOfWhatItReachesWasNotTimed) {
  trial_.timed_share = 0.4;
  EXPECT_THAT(advise(), IsEmpty());
  trial_.timed_share = 1;
  trial_.times.erase(1);
  trial_.failed_line = 1;
  EXPECT_THAT(advise(), IsEmpty());
}

}  // namespace
}  // namespace coalcheck::trials
