#include <gmock/gmock.h>

#include "compare/mutants.h"
#include "support/files.h"
#include "support/text.h"

namespace coalcheck::compare {
namespace {

using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;

// A kernel with this body, in which `i` is the thread's index.
std::string kernel(const std::string& body, const std::string& parameters = "float* out, const float* in") {
  return "__global__ void k(" + parameters + ") {\n  const int i = blockIdx.x * blockDim.x + threadIdx.x;\n" +
         body + "\n}\n";
}

const Words kLaunch = {"--launch", "k<<<4, 64>>>(out, in)"};

Comparison compared(const std::string& before, const std::string& after, int exit_code,
                    const Words& flags = kLaunch) {
  const CliRun run = compare_sources(before, after, flags);
  EXPECT_EQ(run.exit_code, exit_code) << after << run.output;
  return run.report.comparison.value_or(Comparison{});
}

TEST(CompareKernels, EachEqualsItself) {
  ASSERT_EQ(test_kernels().size(), 9);
  for (const auto& [launch, source] : test_kernels()) {
    const Comparison comparison = compared(source, source, 0, {"--launch", launch});
    EXPECT_THAT(comparison.hazards, testing::IsEmpty()) << source;
    EXPECT_EQ(comparison.gain, 1);
  }
}

TEST(CompareKernels, NoDroppedBarrierPassesByLuck) {
  const std::vector<Mutant> all = mutants(R"(__syncthreads\(\))", "");
  ASSERT_EQ(all.size(), 12);
  for (const auto& [original, source] : all) {
    EXPECT_THAT(
        compared(original.source, source, 1, {"--launch", original.launch}).hazards,
        testing::Contains(Field(&Hazard::kind, testing::AnyOf(HazardKind::race, HazardKind::global_race))))
        << source;
  }
}

TEST(CompareKernels, LanesNeedToSynchroniseToo) {
  const std::string before =
      kernel("__shared__ float s[64]; s[threadIdx.x] = in[i]; __syncwarp(); out[i] = s[threadIdx.x ^ 1];");
  EXPECT_THAT(compared(before, replace_all(before, "__syncwarp()", ""), 1).hazards,
              ElementsAre(Field(&Hazard::kind, HazardKind::warp_race)));
}

TEST(CompareKernels, ADifferenceHasItsElementValuesAndWriters) {
  const Comparison comparison = compared(kernel("out[i] = in[i];"), kernel("\nout[i ^ (i > 69)] = in[i];"), 1,
                                         kLaunch + Words{"--data", "in=iota"});
  ASSERT_EQ(comparison.differences.size(), 1);
  const Difference& difference = comparison.differences[0];
  EXPECT_EQ(std::tie(difference.buffer, difference.element, difference.differing, difference.compared),
            std::tuple("out", 70, 186, 256));
  EXPECT_EQ(std::tie(difference.old_value, difference.new_value), std::tuple("70", "71"));
  EXPECT_EQ(difference.old_writer.value().source.line, 3);
  EXPECT_EQ(difference.new_writer.value().source.line, 4);
  EXPECT_EQ(difference.new_writer->thread.x, 7);
  EXPECT_EQ(difference.new_writer->block.x, 1);
  EXPECT_THAT(comparison.seeded, ElementsAre("out"));
}

TEST(CompareKernels, GeneratedValuesShowWhatZerosWouldHide) {
  compared(kernel("out[i] = in[i];"), kernel("out[i] = fabsf(in[i]);"), 1);
  compared(kernel("out[i] += in[i];"), kernel("out[i] = in[i];"), 1);
  compared(kernel("out[i] = 0;"), kernel("if (i > 0) out[i] = 0;"), 1);
  const std::string table = "__constant__ float weights[64];\n";
  compared(table + kernel("out[i] = weights[i % 64];"), table + kernel("out[i] = weights[i % 32];"), 1);
}

TEST(CompareKernels, VariablesAreOutputsToo) {
  const std::string total = "__device__ int total;\n";
  EXPECT_THAT(compared(total + kernel("out[i] = 1; atomicAdd(&total, 1);"), total + kernel("out[i] = 1;"), 1)
                  .differences,
              ElementsAre(Field(&Difference::buffer, "total")));
}

TEST(CompareKernels, AnotherOrderOfASumGetsAToleranceThatPasses) {
  const std::string before = kernel("float s = 0; for (int j = 0; j < 99; ++j) s += in[i + j]; out[i] = s;");
  const std::string after = replace_all(before, "i + j", "i + 98 - j");
  const CliRun run = compare_sources(before, after, kLaunch);
  EXPECT_EQ(run.exit_code, 1);
  EXPECT_TRUE(run.report.comparison.value().only_order_of_sums);
  const size_t first = run.output.find("--");
  Words flags = kLaunch;
  for (const std::string_view word :
       split(std::string_view(run.output).substr(first, run.output.find("would") - first), ' ')) {
    if (!trim(word).empty()) flags.emplace_back(trim(word));
  }
  compared(before, after, 0, flags);
  EXPECT_FALSE(compared(before, replace_all(before, "= s;", "= s * 1.000001f;"), 1).only_order_of_sums);
}

TEST(CompareKernels, IndicesMustBeGiven) {
  const std::string gather =
      kernel("out[i] = in[index[i]];", "float* out, const float* in, const int* index");
  const Words launch = {"--launch", "k<<<4, 64>>>(out, in, index)"};
  EXPECT_EQ(compared(gather, gather, 3, launch).obstacle, Obstacle::missing_indices);
  compared(gather, gather, 0, launch + Words{"--data", "index=random"});
}

TEST(CompareKernels, ASampleIsNeverCalledTheSame) {
  const Words launch = {"--launch", "k<<<1 << 20, 256>>>(out, in)"};
  const std::string copy = kernel("out[i] = in[i];");
  EXPECT_EQ(compared(copy, copy, 3, launch).obstacle, Obstacle::sampled);
  compared(copy, kernel("out[i] = in[i + 1];"), 1, launch);
  EXPECT_EQ(compared(kernel(""), kernel(""), 3).obstacle, Obstacle::no_output);
}

TEST(CompareKernels, ALimitOfTheCpuIsNoFault) {
  const std::string slow =
      kernel("float x = in[i]; for (int j = 0; j < 99999; ++j) x = fmaxf(x, in[j] - 9); out[i] = x;");
  EXPECT_EQ(compared(kernel("out[i] = in[i];"), slow, 3, kLaunch + Words{"--max-steps", "10000"}).obstacle,
            Obstacle::cannot_run);
}

TEST(CompareKernels, ValuesThatTheOldVersionRefusesAreLeftOut) {
  const std::string careful = kernel("if (in[i] < 0) __trap(); out[i] = sqrtf(in[i]);");
  EXPECT_THAT(compared(careful, careful, 0).hazards, testing::IsEmpty());
  compared(kernel("out[i] = sqrtf(in[i]);"), careful, 1);
}

TEST(CompareKernels, AHazardOfBothVersionsIsOnlyANote) {
  const std::string both = kernel(
      "__shared__ float s[64]; if (i < 0) s[0] = 1; if (in[i] > 9) s[i % 64] = 1; __syncthreads(); out[i] = "
      "s[threadIdx.x];");
  EXPECT_THAT(compared(both, both, 0).hazards, ElementsAre(Field(&Hazard::kind, HazardKind::unwritten_read)));
}

TEST(CompareKernels, AFaultIsADifferenceOnlyInTheNewVersion) {
  const std::string good = kernel("out[i] = in[i];");
  const std::string misaligned = kernel(
      "out[i] = reinterpret_cast<const float2*>(in + 1)[i].x + reinterpret_cast<const float2*>(in + "
      "1)[i].y;");
  EXPECT_THAT(compared(good, misaligned, 1).hazards,
              ElementsAre(Field(&Hazard::subject, HasSubstr("align"))));
  EXPECT_EQ(compared(misaligned, good, 3).obstacle, Obstacle::old_fails);
  compared(good, kernel("out[i] = in[i - 1];"), 1);
}

TEST(CompareKernels, TheNewVersionMayHaveItsOwnLaunch) {
  const Comparison comparison =
      compared(kernel("for (int j = 0; j < 32; ++j) out[32 * i + j] = in[32 * i + j];"),
               kernel("to[i] = in[i];", "const float* in, float* to"), 0,
               {"--launch", "k<<<64, 128>>>(out, in)", "--new-launch", "k<<<1024, 256>>>(in, out)"});
  EXPECT_EQ(comparison.elements, 1 << 18);
  EXPECT_GT(comparison.gain, 1.5);
  EXPECT_EQ(comparison.gain_source, GainSource::estimated);
}

TEST(CompareKernels, TheTimesOfSmallLaunchesAreTheirOwn) {
  const std::string strided =
      kernel("for (int j = i; j < 8192; j += gridDim.x * blockDim.x) out[j] = in[j];");
  const auto from = [&](const std::string& launch) {
    return compared(strided, strided, 0, {"--launch", launch, "--new-launch", "k<<<128, 64>>>(out, in)"});
  };
  const Comparison few = from("k<<<2, 64>>>(out, in)");
  EXPECT_GT(few.old_time.ns, 2 * few.new_time.ns);
  EXPECT_GT(few.new_time.ns, 1000);  // No launch takes less.
  const Comparison lone = from("k<<<1, 64>>>(out, in)");
  EXPECT_FALSE(lone.gain_is_scaled);
  EXPECT_EQ(lone.gain, lone.old_time.ns / lone.new_time.ns);
}

TEST(CompareKernels, AnUnknownGpuIsRefusedEvenWithAnArchitecture) {
  const std::string copy = kernel("out[i] = in[i];");
  const CliRun run = compare_sources(copy, copy, kLaunch + Words{"--gpu", "nonesuch", "--arch", "sm_90"});
  EXPECT_EQ(run.exit_code, 2);
  EXPECT_THAT(run.output, HasSubstr("nonesuch"));
}

TEST(CompareKernels, ARecordingBringsItsOwnData) {
  const std::string source = read_file("tests/data/recording-v1/kernels.cu", 1 << 20);
  const Words launch = {"--launch", "tests/data/recording-v1/follow.launch"};
  EXPECT_THAT(compared(source, source, 0, launch).seeded, testing::IsEmpty());
  EXPECT_THAT(
      compared(source, replace_all(source, "]] = value", "]] = value + (i == 1)"), 1, launch).differences,
      ElementsAre(Field(&Difference::old_value, "4")));
}

}  // namespace
}  // namespace coalcheck::compare
