#include <gmock/gmock.h>

#include "compare/mutants.h"
#include "compare/programs.h"
#include "harness/gpu_test.h"
#include "support/files.h"
#include "support/text.h"

namespace coalcheck::compare {
namespace {

class CompareOnGpu : public test::GpuTest {
 protected:
  static Comparison compared(const std::string& before, const std::string& after, int exit_code,
                             const Words& flags) {
    const CliRun run = compare_sources(before, after, flags, "trace");
    EXPECT_EQ(run.exit_code, exit_code) << run.output;
    return run.report.comparison.value_or(Comparison{});
  }
};

const std::string kChunks = R"(__global__ void k(float* out, const float* in) {
  const size_t i = blockIdx.x * blockDim.x + threadIdx.x;
  for (int j = 0; j < 16; ++j) out[16 * i + j] = in[16 * i + j];
})";
const Words kLarge = {"--launch", "k<<<1 << 14, 256>>>(out, in)"};

TEST_F(CompareOnGpu, ALargeLaunchIsComparedInFullAndTimed) {
  const Comparison comparison =
      compared(kChunks, replace_all(kChunks, "16 * i + j", "i + (j << 22)"), 0, kLarge);
  EXPECT_EQ(comparison.elements, 1 << 26);
  EXPECT_EQ(comparison.gain_source, GainSource::measured);
  EXPECT_GT(comparison.gain, 0);
  EXPECT_LE(comparison.new_time.min_ns, comparison.new_time.max_ns);
}

TEST_F(CompareOnGpu, OneWrongElementOfALargeLaunchIsFound) {
  const Comparison comparison =
      compared(kChunks, replace_all(kChunks, "= in", "= (16 * i + j == 12345678) + in"), 1, kLarge);
  EXPECT_EQ(comparison.differences.at(0).element, 12345678);
  EXPECT_EQ(comparison.differences.at(0).differing, 1);
}

TEST_F(CompareOnGpu, ARecordingKeepsItsPointers) {
  const std::string source =
      replace_all(read_file("tests/data/recording-v1/kernels.cu", 1 << 20), "{0, 32}", "{32, 32}");
  EXPECT_EQ(compared(source, source, 0, {"--launch", "tests/data/recording-v1/follow.launch"}).gain_source,
            GainSource::measured);
}

// Too long for the CPU at this size. `ending` stores x.
std::string slow_program(const std::string& ending) {
  return program("float x = in[i]; for (int j = 0; j < 9999; ++j) x = x * 0.999f + 1; " + ending);
}
const Words kSlowSize = {"--", "10240000"};

TEST_F(CompareOnGpu, ProgramsThatAreTooLongForTheCpuAreComparedToo) {
  const std::string slow = slow_program("out[i] = x;");
  EXPECT_EQ(compared(slow, slow, 0, kSlowSize).gain_source, GainSource::measured);
  const Difference difference =
      compared(slow, slow_program("out[i] = x + (i == 77);"), 1, kSlowSize).differences.at(0);
  EXPECT_TRUE(difference.on_gpu);
  EXPECT_EQ(difference.buffer, "out");
  EXPECT_EQ(difference.element, 77);
}

TEST_F(CompareOnGpu, AToleranceAppliesToALongProgram) {
  const std::string rounded = slow_program("out[i] = x * 1.000001f;");
  EXPECT_TRUE(only_rounding(compared(slow_program("out[i] = x;"), rounded, 1, kSlowSize)));
  compared(slow_program("out[i] = x;"), rounded, 0, {"--rtol", "1e-5", "--", kSlowSize.back()});
}

TEST_F(CompareOnGpu, ALongProgramsMissingBarrierDoesNotPassByLuck) {
  const std::string staged = slow_program(
      "__shared__ float s[256]; s[threadIdx.x] = x; __syncthreads(); out[i] = x + (s[threadIdx.x ^ 32] == "
      "-7);");
  const Comparison comparison = compared(staged, replace_all(staged, "__syncthreads();", ""), 1, kSlowSize);
  EXPECT_THAT(comparison.differences, testing::IsEmpty());
  EXPECT_THAT(comparison.hazards, testing::Contains(testing::Field(&Hazard::kind, HazardKind::race)));
}

TEST_F(CompareOnGpu, HazardsAreStillFound) {
  const std::string source = advice_case("staging_clobbers");
  EXPECT_THAT(compared(source, "#define ADVICE\n" + source, 1, {"--"}).hazards,
              testing::Contains(testing::Field(&Hazard::kind, HazardKind::unwritten_read)));
}

}  // namespace
}  // namespace coalcheck::compare
