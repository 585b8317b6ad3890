#include "inject/common/calls.h"

#include <cupti.h>
#include <gtest/gtest.h>

#include "inject/books.h"

namespace coalcheck::inject {
namespace {

TEST(Calls, ALaunchGivesItsShapeAndItsStream) {
  const cuLaunchKernel_params plain{nullptr, 8, 1, 1, 128, 1, 1};
  EXPECT_EQ(decode_call("cuLaunchKernel", &plain).kernel.shape, kShape);
  EXPECT_EQ(decode_call("cuLaunchKernel", &plain).stream, nullptr);
  EXPECT_EQ(decode_call("cuLaunchKernel_ptsz", &plain).stream, CU_STREAM_PER_THREAD);

  const CUlaunchConfig config{8, 1, 1, 128, 1, 1, 0, CU_STREAM_LEGACY};
  const cuLaunchKernelEx_params extended{&config};
  EXPECT_EQ(decode_call("cuLaunchKernelEx_ptsz", &extended).kernel.shape, kShape);
  EXPECT_EQ(decode_call("cuLaunchKernelEx_ptsz", &extended).stream, CU_STREAM_LEGACY);
}

TEST(Calls, ALaunchWithoutAConfigurationIsLeftToTheDriver) {
  const cuLaunchKernelEx_params extended{};
  EXPECT_FALSE(decode_call("cuLaunchKernelEx", &extended).launches());
}

TEST(Calls, ChangingANodeOfAnExecutableGraphPreparesIt) {
  const CUDA_KERNEL_NODE_PARAMS node{nullptr, 8, 1, 1, 128, 1, 1, 512};
  const cuGraphExecKernelNodeSetParams_v2_params edit{nullptr, nullptr, &node};
  const Call call = decode_call("cuGraphExecKernelNodeSetParams_v2", &edit);
  EXPECT_TRUE(call.prepares_graph());
  EXPECT_EQ(call.executable, &edit.hGraphExec);
  EXPECT_EQ(call.kernel.shape, kShape);
  EXPECT_EQ(call.kernel.dynamic_shared_bytes, 512);
}

TEST(Calls, OnlySomeWaitsKeepOtherThreadsOutOfTheDriver) {
  EXPECT_EQ(decode_call("cuMemcpyDtoH_v2", nullptr).blocks, Call::Blocks::surely);
  EXPECT_EQ(decode_call("cuMemcpyDtoH_v2_ptds", nullptr).stream, CU_STREAM_PER_THREAD);
  EXPECT_EQ(decode_call("cuCtxSynchronize", nullptr).blocks, Call::Blocks::no);
}

TEST(Calls, VersionsOfACallAreAlikeButLongerNamesAreNot) {
  EXPECT_EQ(decode_call("cuStreamBeginCapture_v2_ptsz", nullptr).kind, Call::Kind::begin_capture);
  EXPECT_EQ(decode_call("cuLaunchHostFunc", nullptr).kind, Call::Kind::other);
}

}  // namespace
}  // namespace coalcheck::inject
