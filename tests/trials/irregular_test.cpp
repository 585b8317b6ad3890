// The findings and the doubts of kernels whose time isn't set by their sectors.
#include <gmock/gmock.h>

#include "api/api.h"

namespace coalcheck {
namespace {

using testing::AllOf;
using testing::HasSubstr;

constexpr const char* kPairs = "tests/data/timed-pairs/irregular/kernels.cu";
constexpr const char* kOwn = "tests/trials/irregular.cu";

Result result_of(const std::string& file, const std::string& launch, std::vector<std::string> data = {}) {
  api::Settings settings{.via = Via::cpu};
  settings.gpu = "h200";
  return api::analyse_kernel({.file = file, .launches = {launch}, .data = std::move(data)}, settings)
      .results.at(0);
}

// Its first finding has this cause and remedy, and promises about the gain that an H200 showed.
void expect_first(const Result& result, Cause cause, RemedyKind kind, double measured_gain) {
  ASSERT_FALSE(result.findings.empty());
  const Finding& finding = result.findings.front();
  EXPECT_EQ(finding.cause, cause);
  const auto remedy = std::ranges::find(finding.remedies, kind, &Remedy::kind);
  ASSERT_NE(remedy, finding.remedies.end());
  EXPECT_THAT(*remedy->gain / measured_gain, AllOf(testing::Gt(1 / 1.3), testing::Lt(1.3)));
}

TEST(Retries, OfAHalfAreCuredByAddingAPair) {
  const Result result = result_of(kPairs, "deposit<false><<<16384, 256>>>(grad, dy)");
  expect_first(result, Cause::atomic_retries, RemedyKind::native_atomic, 13039.7 / 215.6);
  EXPECT_THAT(result.findings[0].evidence, HasSubstr("About 128 lanes are after one word"));
}

TEST(Retries, AreNeededOnlyWhereAValueChanges) {
  const auto with = [](std::vector<std::string> data) {
    return *result_of("tests/data/remedies/kernels.cu", "deposit<<<16384, 256>>>(out, in)", std::move(data))
                .estimate;
  };
  const Estimate real = with({"in=random"});
  EXPECT_EQ(real.doubt, std::nullopt);
  EXPECT_LT(with({"in=zeros"}).ns, real.ns / 4);
  const Estimate unknown = with({});
  EXPECT_EQ(unknown.doubt, Doubt::missing_data);
  EXPECT_NEAR(unknown.ns / real.ns, 1, 0.01);
}

TEST(Retries, InSharedMemoryAreCuredByCopies) {
  expect_first(result_of(kPairs, "shared_bins<1><<<8192, 256>>>(totals, bin)", {"bin=random:max=8"}),
               Cause::atomic_retries, RemedyKind::replicate, 130.8 / 39.9);
}

TEST(BlockOrder, IsFoundWhereL2LosesWhatBlocksShare) {
  const auto of = [](const std::string& kernel) {
    return result_of("tests/data/cases/advice/block_order.cu",
                     kernel + "<<<dim3(2048, 8), 256>>>(c, a, b, 524288)");
  };
  const Result before = of("before");
  expect_first(before, Cause::block_order, RemedyKind::group_blocks, 574.5 / 389.2);
  EXPECT_THAT(before.findings[0].evidence, HasSubstr("256 MiB come from DRAM 8.0 times"));
  EXPECT_NEAR(before.estimate->dram_read_bytes, 2048.0 * (1 << 20), 32 << 20);
  const Result after = of("after");
  EXPECT_THAT(after.findings, testing::IsEmpty());
  EXPECT_NEAR(after.estimate->l2_hit_share, 7.0 / 8, 0.02);
}

TEST(ParameterCopy, IsCuredByGridConstant) {
  const auto of = [](const std::string& kernel) {
    return result_of("tests/data/cases/advice/param_copy.cu",
                     kernel + "<<<65536, 256>>>(out, in, Filter{{1, 2, 3}, 16})");
  };
  for (const char* kernel : {"before", "advised"}) {
    expect_first(of(kernel), Cause::local_memory, RemedyKind::grid_constant, 558.2 / 158.7);
  }
  EXPECT_LT(of("after").estimate->slowdown, 1.15);
}

// On an H200, storing them as a vector gained nothing.
TEST(Stores, OfFourWordsBackToBackMerge) {
  EXPECT_LT(result_of("tests/data/remedies/kernels.cu", "powers<<<65536, 256>>>(out, in)").estimate->slowdown,
            1.15);
}

TEST(Findings, ThatGainOnlyTogetherAreOne) {
  const Result result = result_of(kOwn, "six_sums<<<8192, 256>>>(a, b, c, d, e, f)");
  ASSERT_EQ(result.findings.size(), 1);
  EXPECT_EQ(result.findings[0].other_buffers.size(), 5);
  EXPECT_GT(result.findings[0].gain, 5);
}

TEST(Doubts, AreRaisedWhereTheModelCannotKnow) {
  EXPECT_EQ(result_of(kOwn, "overwrite<<<8192, 256>>>(out)").estimate->doubt, Doubt::races);
  EXPECT_EQ(result_of(kOwn, "rare_work<<<1024, 256>>>(out, 100000)").estimate->doubt, Doubt::uneven_blocks);
  EXPECT_EQ(result_of(kOwn, "last_block_sums<<<4096, 256>>>(sums, done)", {"done=zeros"}).estimate->doubt,
            Doubt::uneven_blocks);
  EXPECT_EQ(result_of(kOwn, "unrolled<<<1024, 64>>>(out)").estimate->doubt, Doubt::large_code);
  const auto of_calls = [](const std::string& launch) {
    return result_of("tests/data/corpus/calls.cu", launch).estimate->doubt;
  };
  EXPECT_EQ(of_calls("call_pointer<<<4096, 256>>>(out, 1, 64)"), Doubt::divergent_calls);
  EXPECT_EQ(of_calls("call_pointer<<<4096, 256>>>(out, 32, 64)"), std::nullopt);
}

}  // namespace
}  // namespace coalcheck
