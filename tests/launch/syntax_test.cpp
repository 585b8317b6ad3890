#include "harness/harness.h"
#include "launch/element_types.h"
#include "launch/syntax/expression.h"

namespace coalcheck::launch {
namespace {

using Values = std::vector<std::string>;

Values values(const std::string& text) { return Sweep({"k=" + text}).axes()[0].values; }

Number value_of(const std::string& text) {
  const Tokens tokens(text, "x");
  return evaluate(tokens, {0, tokens.size()}, {{"n", 1000}});
}

TEST(Sweep, HasListsAndRangesWithTheirEnds) {
  EXPECT_EQ(values("a,b"), (Values{"a", "b"}));
  EXPECT_EQ(values("1..3,7"), (Values{"1", "2", "3", "7"}));
  EXPECT_EQ(values("0..8:4"), (Values{"0", "4", "8"}));
  EXPECT_EQ(values("1..9:x2"), (Values{"1", "2", "4", "8"}));
  EXPECT_EQ(values("9223372036854775807..9223372036854775807").size(), 1U);
  EXPECT_EQ(Sweep({"a=1..3", "b=x,y"}).choices(3), (std::vector<size_t>{1, 1}));
}

TEST(Sweep, RefusesWhatIsEmptyEndlessOrTooLarge) {
  EXPECT_FAILURE(2, "the range is empty", values("5..1"));
  EXPECT_FAILURE(2, "never ends", values("0..8:x2"));
  EXPECT_FAILURE(2, "never ends", values("1..8:0"));
  EXPECT_FAILURE(2, "not a whole number", values("1..many"));
  EXPECT_FAILURE(2, "limit of 200000 points", values("1..99999999999"));
  EXPECT_FAILURE(2, "limit of 200000 points", Sweep({"a=1..1000", "b=1..1000"}));
  EXPECT_FAILURE(2, "swept twice", Sweep({"in-place=1", "in_place=0"}));
}

TEST(Expression, FollowsC) {
  EXPECT_EQ(value_of("1 + 2 * 3 << 1 | 1"), Number(int64_t{15}));
  EXPECT_EQ(value_of("(n + 255) / 256 - -7 % 4"), Number(int64_t{7}));
  EXPECT_EQ(value_of("n > 5 && !0 ? ceil_div(n, 0x100u) * sizeof(float3) : 010"), Number(int64_t{48}));
  EXPECT_EQ(value_of("max(1.5f, 1) / 2 + (int)2.9"), Number(2.75));
}

TEST(Expression, AnOperandThatIsNotNeededMayBeUndefined) {
  EXPECT_EQ(value_of("n == 1000 ? 7 : 1 / (n - 1000)"), Number(int64_t{7}));
  EXPECT_EQ(value_of("n < 63 ? max(1 << n, (int)1e99) : 8"), Number(int64_t{8}));
  EXPECT_EQ(value_of("n || 1 % 0"), Number(int64_t{1}));
  EXPECT_EQ(value_of("!n && (0 || ceil_div(1, 0))"), Number(int64_t{0}));
  EXPECT_FAILURE(2, "column 17: this divides by zero", value_of("0 && 1 / 0 || 1 / 0"));
  EXPECT_FAILURE(2, "divides by zero", value_of("n ? 1 / 0 : 1"));
  EXPECT_FAILURE(2, "'m' has no value", value_of("n || m"));
}

TEST(Expression, PointsAtWhatIsWrong) {
  EXPECT_FAILURE(2, "column 3: this divides by zero\n  n / 0\n    \\^", value_of("n / 0"));
  EXPECT_FAILURE(2, "overflows", value_of("n << 60"));
  EXPECT_FAILURE(2, "column 4: expected a value", value_of("n +"));
  EXPECT_FAILURE(2, "nested too deeply", value_of(std::string(5000, '!') + "1"));
}

TEST(LaunchLine, TakesALineAsItIsPasted) {
  const LaunchLine line("ns::k<A<int>, 2><<<n >> 5,\n dim3(8, 4), 0, stream>>>(a, f(1, 2));  // go", "x");
  EXPECT_EQ(line.tokens.text(line.kernel), "ns::k<A<int>, 2>");
  EXPECT_EQ(line.configuration.size(), 3U);
  EXPECT_EQ(evaluate_extent(line.tokens, line.configuration[1], {}), (Dim3{8, 4, 1}));
  EXPECT_EQ(line.tokens.text(line.arguments), "a, f(1, 2)");
  const LaunchLine spaced("k<A<B<int>> > << <n >> 5, 1 << 5 >> > (a)", "x");
  EXPECT_EQ(spaced.tokens.text(spaced.kernel), "k<A<B<int>> >");
  EXPECT_EQ(spaced.tokens.text(spaced.configuration[0]), "n >> 5");
  EXPECT_EQ(spaced.tokens.text(spaced.configuration[1]), "1 << 5");
  EXPECT_FAILURE(2, "expected '<<<'", LaunchLine("k(a)", "x"));
  EXPECT_FAILURE(2, "never closed", LaunchLine("k<<<1, 1>>>(a", "x"));
  EXPECT_FAILURE(2, "can't be a part of an expression", LaunchLine("k<<<1, 1>>>(a); other()", "x"));
}

TEST(LaunchLine, PacksArgumentsAsThePtxWants) {
  const std::string ptx =
      ".version 8.0 .entry _Z1kPKdf1S(.param .u64 a, .param .b32 b, .param .align 8 .b8 c[16]) {}";
  const Launch launch = test::launch_of_ptx(ptx, "k<<<1, 1>>>(in + 3, 2, {7, in})");
  EXPECT_EQ(launch.buffers.size(), 1U);
  EXPECT_EQ(launch.buffer_arguments[0].offset_bytes, 24);
  EXPECT_EQ(launch.buffer_arguments[1].parameter_offset, 24U);
  EXPECT_EQ(test::values_of<float>(launch.parameters)[2], 2.0F);
  EXPECT_EQ(test::values_of<int>(launch.parameters)[4], 7);
  EXPECT_THAT(test::launch_of_ptx(ptx, "k<<<1, 1>>>(nullptr, 0, {})").parameters, testing::Each(std::byte{}));
  EXPECT_FAILURE(2, "list its fields", test::launch_of_ptx(ptx, "k<<<1, 1>>>(in, 1, 2)"));
  EXPECT_FAILURE(2, "takes 3 arguments, not 1", test::launch_of_ptx(ptx, "k<<<1, 1>>>(in)"));
  EXPECT_FAILURE(2, "not a pointer", test::launch_of_ptx(ptx, "k<<<1, 1>>>(in, n, {})"));
  EXPECT_FAILURE(2, "is empty", test::launch_of_ptx(ptx, "k<<<0, 1>>>(in, 1, {1})"));
  EXPECT_FAILURE(2, "2048 threads", test::launch_of_ptx(ptx, "k<<<1, dim3(64, 32)>>>(in, 1, {1})"));
}

TEST(ElementTypes, HaveTheirSizes) {
  for (const auto& [name, size_bytes] : std::map<std::string, uint32_t>{
           {"uchar3", 3}, {"uint16_t", 2}, {"bfloat16", 2}, {"unsigned long long", 8}, {"double3", 24}}) {
    EXPECT_EQ(element_type(name).size_bytes, size_bytes);
  }
  for (uint32_t size = 1; size <= kMaxElementBytes; ++size) {
    EXPECT_EQ(element_type(type_of_size(size)).size_bytes, size);
  }
  EXPECT_FAILURE(2, "Did you mean 'float'", element_type("flaot"));
}

}  // namespace
}  // namespace coalcheck::launch
