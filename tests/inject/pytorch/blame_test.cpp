#include "inject/pytorch/blame.h"

#include <gtest/gtest.h>

namespace coalcheck::pytorch {
namespace {

using Launch = Drowsiness::Launch;

// How many known launches it takes to fall asleep.
int launches_until_asleep(Drowsiness& drowsiness, bool in_pass) {
  int launches = 1;
  while (!drowsiness.after(Launch::known, in_pass)) ++launches;
  return launches;
}

TEST(Drowsiness, WaitsAsLongAsNewCallersKeptComing) {
  Drowsiness drowsiness;
  for (int launch = 0; launch < 1000; ++launch) ASSERT_FALSE(drowsiness.after(Launch::novel, false));
  EXPECT_EQ(launches_until_asleep(drowsiness, false), 1000);
  EXPECT_EQ(launches_until_asleep(drowsiness, false), 1000);
}

TEST(Drowsiness, OutlastsTheLikeLayersOfAModelButNotAnEndlessPass) {
  Drowsiness drowsiness;
  EXPECT_EQ(launches_until_asleep(drowsiness, false), 128);
  EXPECT_GT(launches_until_asleep(drowsiness, true), 10'000);
}

TEST(Drowsiness, StaysAwakeWhileLaunchesNeedATime) {
  Drowsiness drowsiness;
  for (int launch = 0; launch < 1000; ++launch) {
    ASSERT_FALSE(drowsiness.after(launch % 20 == 0 ? Launch::needed : Launch::known, false));
  }
}

Operator add(uint64_t rows, uint64_t columns, bool transposed = false, uint64_t offset = 0) {
  const Operand matrix{6, 2, offset, {rows, columns}, {transposed ? 1 : columns, transposed ? rows : 1}};
  return {"aten::add", {matrix}};
}

TEST(Callers, ABatchOfAnotherSizeIsTheSameCallButAnotherLayoutIsNot) {
  Callers callers;
  const Call* usual = callers.call(callers.nowhere(), add(1000, 64));
  EXPECT_EQ(callers.call(callers.nowhere(), add(901, 64, false, 64)), usual);
  for (const Operator& other : {add(100, 64), add(1000, 65), add(1000, 64, true), add(1000, 64, false, 1)}) {
    EXPECT_NE(callers.call(callers.nowhere(), other), usual);
  }
}

}  // namespace
}  // namespace coalcheck::pytorch
