#include "report/wording/step.h"

#include <gmock/gmock.h>

namespace coalcheck::report {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(Step, TheHeadlineSaysFirstThatTheHostSetsThePace) {
  const Report report{.step = Step{20e6, 3e6, 20e6}};
  EXPECT_EQ(step_headline(report),
            "the host sets the pace: a step takes 20 ms. The GPU is busy for 3 ms of it");
  EXPECT_THAT(
      step_grounds(report, Detail::brief),
      ElementsAre(HasSubstr("faster kernels save nothing"), "No change that was tried shortens the step."));
}

TEST(Step, AStepThatTheGpuPacesGetsItsMendedTime) {
  EXPECT_EQ(step_headline({.step = Step{20e6, 19e6, 12e6}}),
            "a step takes 20 ms, and could take 12 ms. The GPU is busy for 19 ms of it");
}

}  // namespace
}  // namespace coalcheck::report
