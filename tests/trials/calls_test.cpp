#include "trials/calls.h"

#include <gmock/gmock.h>

#include "report/wording/say.h"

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

constexpr uint32_t kFloat = 6, kLong = 4, kBfloat = 15;
const std::string kElementwise = "_ZN2at6native18elementwise_kernel";

Operand tensor(uint32_t type, const Sizes& shape, const Sizes& strides, uint64_t offset = 0) {
  Operand operand{type, static_cast<uint32_t>(shape.size()), offset};
  std::ranges::copy(shape, operand.sizes.begin());
  std::ranges::copy(strides, operand.steps.begin());
  return operand;
}

// Ten launches of a millisecond, whose loads have excess, with the finding that a kernel's author would get.
Result kernel(const std::string& symbol, Cause cause = Cause::strided, uint32_t width_bytes = 2) {
  const Remedy remedy{.changes_layout = true, .text = "Write other C++.", .gain = 2};
  return {.name = "kernel",
          .symbol = symbol,
          .coverage = {Coverage::Unit::launches, 1, 10},
          .verdict = Verdict::uncoalesced,
          .accesses = {{.width_bytes = width_bytes,
                        .traffic = Traffic::of_sectors(1 << 20, 32 << 20, 4 << 20),
                        .verdict = Verdict::uncoalesced,
                        .cause = cause}},
          .findings = {{.cause = cause, .accesses = {0}, .gain = 2, .remedies = {remedy}}},
          .estimate = Estimate{.ns = 1e6, .filled_ns = 1e6, .slowdown = 2},
          .kernel_time = KernelTime{1e6, 3}};
}

Caller called(const Operator& op) { return {{.frames = {{"train.py", 7}}, .written = op}, "", op}; }

size_t blame(const std::vector<CalledKernel>& kernels, const std::string& source = "") {
  const SourceFiles files([&](const std::string&) { return source; });
  const size_t unmended = blame_calls(kernels, timing::load_gpu("h100"), files);
  for (const CalledKernel& each : kernels) report::say(*each.result);
  return unmended;
}

std::string advice_for(const Operator& op, Result result) {
  const Caller caller = called(op);
  blame({{&result, &caller}});
  return result.findings.empty() ? "" : result.findings[0].evidence + result.findings[0].remedies.at(0).text;
}

TEST(Calls, EachFlawOfTheOperandsHasItsOwnAdvice) {
  const Operand dense = tensor(kFloat, {4096, 4096}, {4096, 1});
  const Operand transposed = tensor(kFloat, {4096, 4096}, {1, 4096});
  const Operand images = tensor(kBfloat, {8, 64, 32, 32}, {65536, 1024, 32, 1});
  const Operand indices = tensor(kLong, {4096}, {1});
  const Result misaligned = kernel(kElementwise, Cause::misaligned),
               scattered = kernel("k", Cause::scattered);
  const std::tuple<Operator, Result, const char*> cases[] = {
      {{"aten::add", {dense, transposed}}, kernel(kElementwise), "[4096, 4096] with strides (1, 4096)"},
      {{"aten::add", {images, tensor(kBfloat, {8, 64, 32, 32}, {65536, 1, 2048, 64})}},
       kernel(kElementwise),
       "One is in channels_last"},
      {{"aten::copy_", {dense, transposed}}, kernel(kElementwise), "so that nothing is copied"},
      {{"aten::mul", {tensor(kFloat, {4096, 3}, {64, 1})}}, kernel(kElementwise), "Index another axis"},
      {{"aten::mul", {tensor(kBfloat, {4096}, {1}, 3)}}, misaligned, "a multiple of 8 elements, such as 8"},
      {{"aten::_softmax", {tensor(kFloat, {64, 1001}, {1001, 1})}}, misaligned, "1001 to 1004"},
      {{"aten::index_select", {dense, indices}, -1}, scattered, "each index takes a whole row"},
      {{"aten::index_select", {dense, indices}, 0}, scattered, "sort them once"},
      {{"aten::index_add_", {dense, indices}, 0}, kernel("k", Cause::same_address), "reduce the runs"},
      {{"aten::mm", {tensor(kBfloat, {4096, 1027}, {1027, 1}), tensor(kBfloat, {1027, 512}, {512, 1})}},
       kernel("gemm"),
       "Pad the dimension of 1027 to 1032"},
      {{"aten::mm", {tensor(kBfloat, {4096, 512}, {512, 1}, 1), tensor(kBfloat, {512, 512}, {512, 1})}},
       kernel("gemm"),
       "starts at element 1"}};
  for (const auto& [op, result, advice] : cases) EXPECT_THAT(advice_for(op, result), HasSubstr(advice));
}

TEST(Calls, BlamesNoOperandThatIsFine) {
  const Operand odd = tensor(kFloat, {1027, 1027}, {1027, 1});
  EXPECT_EQ(advice_for({"aten::mm", {odd, odd}}, kernel("simt_sgemm")), "");
  const Operand rows = tensor(kBfloat, {4095, 512}, {512, 1}),
                weights = tensor(kBfloat, {512, 512}, {1, 512});
  EXPECT_EQ(advice_for({"aten::mm", {rows, weights}}, kernel("gemm")), "");
  const Operand column = tensor(kBfloat, {4095, 512}, {1, 0});
  EXPECT_EQ(advice_for({"aten::mul", {rows, column}}, kernel(kElementwise)), "");
}

TEST(Calls, ALibrarysKernelNeverKeepsAdviceAboutItsCode) {
  Result result = kernel("k");
  const Caller caller = called({"aten::cat"});
  EXPECT_EQ(blame({{&result, &caller}}), 1);
  EXPECT_THAT(result.findings, IsEmpty());
  EXPECT_EQ(result.estimate.value().slowdown, 1);
}

TEST(Calls, TheUsersOwnKernelKeepsItsAdviceAndGetsThePythonLine) {
  Result result = kernel("mine");
  const Caller caller = called({});
  blame({{&result, &caller}});
  EXPECT_EQ(result.findings.at(0).remedies.at(0).text, "Write other C++.");
  EXPECT_EQ(result.findings[0].source, (SourceLine{"train.py", 7}));
}

TEST(Calls, BothPassesMakeOneFindingOnTheUsersOwnLine) {
  Caller forward = called({"aten::conv2d", {tensor(kBfloat, {8, 8, 8, 8}, {512, 64, 8, 1})}});
  const SourceLine installed{"/venv/lib/python3.12/site-packages/nets/resnet.py", 90};
  forward.call.frames = {
      installed, {installed.file, 200}, {"train.py", 2}, {"/usr/lib/python3.12/runpy.py", 9}};
  Caller backward = forward;
  backward.backward = "ConvolutionBackward0";
  Result converts = kernel("nchwToNhwcKernel"), computes = kernel("fprop"),
         restores = kernel("nhwcToNchwKernel");
  blame({{&converts, &forward}, {&computes, &forward}, {&restores, &backward}},
        "\nmodel(x)  # coalcheck: accept the data comes like this\n");
  EXPECT_THAT(computes.findings, IsEmpty());
  EXPECT_THAT(restores.findings, IsEmpty());
  const Finding& finding = converts.findings.at(0);
  EXPECT_DOUBLE_EQ(finding.gain.value(), 3);
  EXPECT_EQ(converts.call_time, (CallTime{3e6, true}));
  EXPECT_THAT(finding.stack, ElementsAre(installed, Field(&SourceLine::file, "train.py")));
  EXPECT_EQ(finding.source.line, 2);
  EXPECT_EQ(converts.estimate.value().unaccepted_slowdown, 1);
}

}  // namespace
}  // namespace coalcheck::trials
