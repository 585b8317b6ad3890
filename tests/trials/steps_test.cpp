#include <gmock/gmock.h>

#include "support/lists.h"
#include "trials/steps/repeats.h"
#include "trials/steps/timeline.h"

namespace coalcheck::trials {
namespace {

using testing::Each;
using testing::IsEmpty;

// Each letter is a token, and a full stop completes a step.
std::vector<size_t> lengths_of_steps(const std::string& run) {
  const auto token_of = [](char letter) { return Token{static_cast<uint64_t>(letter), 1, letter == '.'}; };
  return transformed(find_repeats(transformed(run, token_of)),
                     [](Stretch each) { return each.end - each.begin; });
}

std::string times(size_t count, const std::string& part) {
  std::string all;
  while (count-- > 0) all += part;
  return all;
}

TEST(Repeats, AStepIsNeitherALayerNorTheSetUp) {
  EXPECT_THAT(lengths_of_steps("xyxyxz" + times(6, "e" + times(12, "abc") + "h.") + "s"),
              testing::AllOf(testing::SizeIs(5), Each(39)));
}

TEST(Repeats, AStepThatIsCompleteIsPreferredToAnEpoch) {
  EXPECT_THAT(lengths_of_steps(times(5, "v" + times(30, "abc."))),
              testing::AllOf(testing::Not(IsEmpty()), Each(4)));
}

TEST(Repeats, AreNotFoundInWhatHappensOnlyTwice) {
  EXPECT_THAT(lengths_of_steps("abcdabcd"), IsEmpty());
  EXPECT_THAT(lengths_of_steps(""), IsEmpty());
}

const Result kFirst{.symbol = "first"}, kSecond{.symbol = "second"};

// Ten steps of two launches and a wait.
std::vector<Moment> run_of(const Moment& first, const Moment& second, double wait_ns) {
  std::vector<Moment> run;
  for (int step = 0; step < 10; ++step) run.insert(run.end(), {first, second, {.call_ns = wait_ns}});
  return run;
}

TEST(Timeline, AFasterKernelShortensAStepThatTheGpuPaces) {
  const Timeline timeline = Timeline::find(run_of({&kFirst, 600, 10}, {&kSecond, 400, 10}, 990)).value();
  EXPECT_DOUBLE_EQ(timeline.step_ns(), 1010);
  EXPECT_DOUBLE_EQ(timeline.busy_ns(), 1000);
  EXPECT_DOUBLE_EQ(timeline.step_ns({{&kFirst, {0.5}}}), 710);
}

TEST(Timeline, ASavingShowsOnlyAsFarAsTheGpuWasBehind) {
  const Timeline timeline = Timeline::find(run_of({&kFirst, 600, 10}, {&kSecond, 100, 500}, 200)).value();
  EXPECT_DOUBLE_EQ(timeline.step_ns(), 710);
  EXPECT_DOUBLE_EQ(timeline.step_ns({{&kFirst, {0.1}}}), 610);
}

TEST(Timeline, LeavesOutTheProfilersTimeAndTheStepsThatItDisturbed) {
  std::vector<Moment> run = run_of({&kFirst, 10, 500}, {&kSecond, 10, 500, 300}, 10);
  for (Moment& moment : std::span(run).first(18)) {
    moment.program_ns *= 3;
    moment.is_watched = true;
  }
  EXPECT_DOUBLE_EQ(Timeline::find(run).value().step_ns(), 1010);
  for (Moment& moment : run) moment.is_counted = true;
  EXPECT_FALSE(Timeline::find(run).has_value());
}

TEST(Timeline, IgnoresAStepWhoseWaitTheProfilerCutShort) {
  std::vector<Moment> run = run_of({&kFirst, 600, 10}, {&kSecond, 400, 10}, 990);
  for (Moment& moment : run) moment.is_watched = true;
  run[8].call_ns = 300;
  EXPECT_DOUBLE_EQ(Timeline::find(run).value().step_ns(), 1010);
}

}  // namespace
}  // namespace coalcheck::trials
