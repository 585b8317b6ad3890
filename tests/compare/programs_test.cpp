#include "compare/programs.h"

#include <gmock/gmock.h>

#include "compare/mutants.h"

namespace coalcheck::compare {
namespace {

using testing::Contains;
using testing::Field;

const std::string kCopy = "out[i] = in[i];";

Comparison compared(const std::string& before, const std::string& after, int exit_code,
                    const Words& flags = {"--", "1000"}) {
  const CliRun run = compare_sources(before, after, flags);
  EXPECT_EQ(run.exit_code, exit_code) << run.output;
  return run.report.comparison.value_or(Comparison{});
}

TEST(ComparePrograms, ByWhatTheyReadBack) {
  EXPECT_EQ(compared(program(kCopy), program("out[n - 1 - i] = in[n - 1 - i];"), 0).elements, 1000);
  const Difference difference =
      compared(program(kCopy), program("if (i != 999) out[i] = in[i];"), 1).differences.at(0);
  EXPECT_EQ(std::tie(difference.buffer, difference.element, difference.old_value),
            std::tuple("out", 999, "1000"));
  EXPECT_EQ(difference.old_writer.value().block.x, 3);
  EXPECT_FALSE(difference.new_writer);
}

TEST(ComparePrograms, WithinATolerance) {
  const std::string rounded = program("out[i] = in[i] * 1.000001f;");
  EXPECT_EQ(compared(program(kCopy), rounded, 1).differences.at(0).rtol, 2e-6);
  compared(program(kCopy), rounded, 0, {"--rtol", "2e-6", "--", "1000"});
}

TEST(ComparePrograms, AReadOutOfBoundsIsADifference) {
  EXPECT_THAT(compared(program(kCopy), program("out[i] = in[i] + (in[i + 1] < 0);"), 1).hazards,
              Contains(Field(&Hazard::kind, HazardKind::fault)));
}

TEST(ComparePrograms, InputsThatChangeFromRunToRunGiveNoAnswer) {
  const std::string unsteady = program(kCopy, "host[0] = getpid();");
  EXPECT_EQ(compared(unsteady, unsteady, 3).obstacle, Obstacle::not_repeatable);
}

TEST(AdviceCases, ATransposeIsNoCopy) {
  const std::string source = advice_case("wrong_fix_improved");
  const Difference difference = compared(source, "#define WRONG\n" + source, 1,
                                         {"--launch", "flip<<<dim3(64, 256), dim3(32, 8)>>>(out, in, 2048)"})
                                    .differences.at(0);
  EXPECT_EQ(std::tie(difference.differing, difference.compared), std::tuple(2048 * 2047, 2048 * 2048));
}

TEST(AdviceCases, StagingMustKeepSkippedRecords) {
  const std::string source = advice_case("staging_clobbers");
  EXPECT_THAT(compared(source, "#define ADVICE\n" + source, 1, {"--"}).hazards,
              Contains(Field(&Hazard::kind, HazardKind::unwritten_read)));
}

TEST(AdviceCases, StagingMustKeepTheBlocksOffset) {
  const std::string source = advice_case("stage_remedy_wrong");
  EXPECT_EQ(compared(source, "#define FOLLOWED\n" + source, 1, {"--"}).differences.at(0).differing, 15360);
}

}  // namespace
}  // namespace coalcheck::compare
