#include "inject/common/absence.h"

#include <gtest/gtest.h>

namespace coalcheck::inject {
namespace {

using namespace std::chrono_literals;
using News = Absence::News;

// A program in which watching a launch takes 2 µs.
struct Loop {
  Clock::duration between;
  Absence absence{2};
  Clock::time_point now;

  void watch(News news) {
    now += between;
    absence.watched({now, now + 1us, now + 1us, now + 2us}, 1, news);
    now += 2us;
  }

  // Returns how many of them were watched.
  int launch(int count) {
    int watched = 0;
    for (int index = 0; index < count; ++index) {
      if (absence.is_away()) {
        now += between;
        absence.tallied();
      } else {
        watch(News::none);
        ++watched;
      }
    }
    return watched;
  }
};

TEST(Absence, SpendsAQuarterOfTheBudgetOnLookingAtAFastLoop) {
  Loop loop{18us};
  loop.launch(10'000);
  const Clock::time_point start = loop.now;
  const int watched = loop.launch(1'000'000);
  EXPECT_NEAR(watched * 2.0us / (loop.now - start), 0.005, 0.001);
  EXPECT_FALSE(loop.absence.sees_every_call());
}

TEST(Absence, NeverLeavesASlowLoop) {
  Loop loop{1ms};
  EXPECT_EQ(loop.launch(100'000), 100'000);
  EXPECT_TRUE(loop.absence.sees_every_call());
}

TEST(Absence, ComesBackAtOnceForNewsAndStaysForSeveralSteps) {
  constexpr int kStep = 2000;
  Loop loop{18us};
  for (int index = 0; index < kStep; ++index) loop.watch(News::novel);
  EXPECT_EQ(loop.launch(9 * kStep), 8 * kStep);
  ASSERT_TRUE(loop.absence.is_away());
  loop.watch(News::none);
  EXPECT_TRUE(loop.absence.is_away());
  loop.watch(News::novel);
  EXPECT_TRUE(loop.absence.sees_every_call());
  EXPECT_EQ(loop.launch(9 * kStep), 8 * kStep);
}

TEST(Absence, StaysForOneLookAfterAFalseAlarm) {
  Loop loop{18us};
  loop.launch(10'000);
  loop.watch(News::unsettled);
  EXPECT_FALSE(loop.absence.sees_every_call());
  EXPECT_EQ(loop.launch(5000), 1024);
}

TEST(Absence, DoesNotTakeAStragglerForPartOfTheFirstStep) {
  Loop loop{18us};
  for (int straggler = 0; straggler < 10; ++straggler) {
    loop.watch(News::novel);
    EXPECT_EQ(loop.launch(3000), 3000);
  }
  EXPECT_EQ(loop.launch(5000), 4096 - 3000);
}

TEST(Absence, StillLooksNowAndThenWithoutABudget) {
  Loop loop{18us, Absence(0)};
  loop.launch(10'000);
  EXPECT_NEAR(loop.launch(1'000'000), 1'000'000 / 65.0, 1024);
}

}  // namespace
}  // namespace coalcheck::inject
