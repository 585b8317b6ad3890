#include "inject/common/schedule.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <vector>

namespace coalcheck::inject {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::Gt;
using testing::Lt;
using testing::SizeIs;

using namespace std::chrono_literals;

// A program with one kernel, whose launches follow each other at a steady pace.
struct Program {
  Schedule schedule;
  Clock::duration between;
  Pace pace;
  Clock::time_point now;

  explicit Program(const Selection& selection = {}, Clock::duration interval = 10us, uint64_t requests = 1000)
      : schedule(selection), between(interval), pace{.requests = requests} {}

  Reason launch(const Traits& traits = {}) { return schedule.next(pace, traits, now += between); }

  // The indices of those that are counted.
  std::vector<uint64_t> counted(uint64_t launches) {
    std::vector<uint64_t> indices;
    for (uint64_t index = 0; index < launches; ++index) {
      if (launch() != Reason::none) indices.push_back(index);
    }
    return indices;
  }
};

TEST(Schedule, AGivenNumberIsExact) {
  EXPECT_THAT(Program({.skip = 5, .launches = 2}).counted(1000), ElementsAre(5, 6));
  EXPECT_THAT(Program({.launches = kAllLaunches}).counted(1000), SizeIs(1000));
}

TEST(Schedule, TimingTakesTheFirstFewAndThenEverFewer) {
  TimingPace pace;
  std::vector<uint64_t> timed;
  for (uint64_t launches = 3; launches < 30; ++launches) {
    if (!pace.wants(launches)) continue;
    timed.push_back(launches);
    pace.advance(launches);
  }
  EXPECT_THAT(timed, ElementsAre(3, 4, 5, 6, 7, 8, 9, 13, 19, 28));
}

TEST(Schedule, TheDefaultTakesTheFirstFewAndKeepsComingBack) {
  EXPECT_THAT(Program().counted(15), ElementsAre(0, 1, 2));
  EXPECT_THAT(Program({.skip = 4}).counted(15), ElementsAre(4, 5, 6));
  const std::vector<uint64_t> indices = Program().counted(1'000'000);
  EXPECT_THAT(indices, SizeIs(Lt(1500)));
  EXPECT_THAT(indices, Contains(Gt(980'000)));
}

TEST(Schedule, FindsALayoutThatComesOnceInEachStep) {
  const std::vector<uint64_t> indices = Program().counted(500);
  for (uint64_t step = 2; step <= 24; ++step) {
    const auto is_last = [&](uint64_t index) { return index % step == step - 1; };
    EXPECT_TRUE(std::ranges::any_of(indices, is_last)) << step;
  }
}

// Counting takes 3 ns a request, so here 0.3 s a launch. The program runs for 100 s.
TEST(Schedule, LaterLaunchesStayWithinTheBudgetAndUseIt) {
  for (const double percent : {1.0, 2.0, 5.0}) {
    const auto later =
        Program({.budget_percent = percent}, 10ms, 100'000'000).counted(10'000).size() - kFirstFew;
    EXPECT_LE(0.3 * static_cast<double>(later), percent + 0.25);
    EXPECT_GE(0.3 * static_cast<double>(later), percent / 2);
  }
}

TEST(Schedule, WithoutABudgetOnlyTheFirstAreCounted) {
  Program program({.budget_percent = 0});
  EXPECT_THAT(program.counted(10'000), ElementsAre(0, 1, 2));
  EXPECT_EQ(program.launch({.new_arguments = true}), Reason::none);
}

TEST(Schedule, ASlowStartSavesUpNothing) {
  Program program({}, 10s, 1'000'000);
  EXPECT_THAT(program.counted(3), SizeIs(3));
  program.between = 1ms;
  EXPECT_THAT(program.counted(100), SizeIs(0));
}

TEST(Schedule, NewArgumentsMayRunUpADebtThatLaterOnesWaitOut) {
  Program program({}, 1s);
  program.counted(3);
  program.pace.requests = 100'000'000;
  EXPECT_EQ(program.launch({.new_arguments = true}), Reason::budgeted);
  EXPECT_EQ(program.launch({.new_arguments = true}), Reason::none);
  program.now += 15s;
  EXPECT_EQ(program.launch({.new_arguments = true}), Reason::budgeted);
}

TEST(Schedule, ADebtFromAProgramsStartDoesNotHideLaterArguments) {
  Program program({}, 1s);
  program.counted(3);
  program.pace.requests = 100'000'000;
  EXPECT_EQ(program.launch({.new_arguments = true}), Reason::budgeted);
  EXPECT_EQ(program.launch({.new_group = true}), Reason::required);
  EXPECT_EQ(program.launch({.new_arguments = true}), Reason::budgeted);
}

TEST(Schedule, ALaunchThatCouldNotBeCountedIsMadeUpFor) {
  Program program({.launches = 1});
  EXPECT_EQ(program.launch(), Reason::required);
  Schedule::take_back(program.pace);
  EXPECT_EQ(program.launch(), Reason::required);
  EXPECT_EQ(program.launch({.new_group = true}), Reason::none);
}

TEST(Schedule, TheDefaultCountsOnceInEachGroup) {
  Program program;
  program.counted(5);
  EXPECT_EQ(program.launch({.new_group = true}), Reason::required);
}

TEST(Schedule, CountsACostlyKernelOnce) {
  EXPECT_THAT(Program({}, 10ms, 10'000'000'000).counted(15), ElementsAre(0));
}

TEST(Schedule, CountsTheFirstFewHoweverSlowPatchingIs) {
  Program program;
  program.schedule.note_patching(1s);
  EXPECT_THAT(program.counted(15), ElementsAre(0, 1, 2));
}

TEST(Schedule, NeverReturnsToAKernelThatRanIntoTheTimeLimit) {
  Program program;
  program.launch();
  program.pace.too_long = true;
  EXPECT_THAT(program.counted(100'000), SizeIs(0));
}

TEST(Schedule, SparesAnAutotunersTrialsUnlessANumberIsGiven) {
  Program tuned, given({.launches = 1});
  tuned.schedule.expect_autotuner();
  given.schedule.expect_autotuner();
  EXPECT_THAT(tuned.counted(15), ElementsAre(2, 3, 4));
  EXPECT_THAT(given.counted(15), ElementsAre(0));
}

}  // namespace
}  // namespace coalcheck::inject
