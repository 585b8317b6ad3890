// Holds `compare` on the CPU against what a GPU computes. The GPU's side is a plain program, without
// coalcheck.
#include "compare/mutants.h"

#include <fmt/format.h>

#include <algorithm>
#include <random>

#include "pipeline/run_on_gpu.h"
#include "support/parallel.h"

namespace coalcheck::compare {
namespace {

// From the mutant that its argument numbers, it prints 1 for each that ever differs from its original, and
// otherwise 0. It stops after a fault, which spoils the process. The margins take stray accesses.
constexpr std::string_view kHarness = R"(
#include <cstdio>
#include <random>
#include <vector>
using Launch = void (*)(float* out, const float* in);
const int kFloats = 1 << 16, kMargin = 1 << 14;
std::vector<float> run(Launch launch, float* memory, const std::vector<float>& start) {
  cudaMemcpy(memory, start.data(), 8 * kFloats, cudaMemcpyDefault);
  launch(memory + kMargin, memory + kFloats + kMargin);
  std::vector<float> result(kFloats);
  cudaMemcpy(result.data(), memory, 4 * kFloats, cudaMemcpyDefault);
  return result;
}
int judge(int first, const std::vector<std::pair<Launch, Launch>>& pairs) {
  float* memory;
  if (cudaMalloc(&memory, 8 * kFloats) != cudaSuccess) return 1;
  std::mt19937 random(1);
  std::vector<float> start(2 * kFloats);
  for (size_t index = first; index < pairs.size() && cudaDeviceSynchronize() == cudaSuccess; ++index) {
    bool differs = false;
    for (int turn = 0; turn < 10 && !differs; ++turn) {
      for (float& value : start) value = std::uniform_real_distribution<float>(-3, 3)(random);
      const std::vector<float> mutated = run(pairs[index].second, memory, start);
      differs = cudaDeviceSynchronize() != cudaSuccess || mutated != run(pairs[index].first, memory, start);
    }
    std::printf("%d", differs);
  }
  return 0;
}
)";

std::string changes_on_gpu(const std::vector<Mutant>& chosen) {
  std::string text(kHarness);
  std::string pairs;
  for (size_t index = 0; index < chosen.size(); ++index) {
    const auto& [original, source] = chosen[index];
    for (const auto& [name, kernel] : {std::pair("old", original.source), std::pair("new", source)}) {
      text += fmt::format("namespace {}{} {{\n{}void launch(float* out, const float* in) {{ {}; }} }}\n",
                          name, index, kernel, original.launch);
    }
    pairs += fmt::format("{{old{0}::launch, new{0}::launch}},", index);
  }
  const TemporaryFolder folder;
  write_file(folder.path() / "all.cu",
             text + "int main(int, char** words) { return judge(atoi(words[1]), {" + pairs + "}); }");
  const std::string program = pipeline::compile("mutants", {"-w"}, folder.path() / "all.cu");
  std::string changes;
  while (changes.size() < chosen.size()) {
    const ToolRun run = run_tool({"timeout", "60", program, std::to_string(changes.size())});
    if (!run.succeeded || run.output.empty()) break;
    changes += run.output;
  }
  return changes;
}

using MutantsOnGpu = test::GpuTest;

TEST_F(MutantsOnGpu, AreCaughtOnTheCpuIfTheyChangeAResult) {
  constexpr size_t kOfEachKind = 30;
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  std::vector<Mutant> chosen;
  for (const auto& [pattern, replacement] : {std::pair("\\]", " + 1]"),
                                             {"\\]", " ^ 1]"},
                                             {" < ", " <= "},
                                             {" < ", " + 1 < "},
                                             {R"(__syncthreads\(\))", ""}}) {
    std::ranges::sample(mutants(pattern, replacement), std::back_inserter(chosen), kOfEachKind, random);
  }
  const std::string changes = changes_on_gpu(chosen);
  ASSERT_EQ(changes.size(), chosen.size()) << changes;
  const auto changed = std::ranges::count(changes, '1');
  EXPECT_GT(2 * changed, chosen.size());
  fmt::print("{} of {} mutants change a result on the GPU\n", changed, chosen.size());
  parallel_for(chosen.size(), available_cores(), [&](size_t index, unsigned) {
    if (changes[index] == '0') return;
    const auto& [original, source] = chosen[index];
    const CliRun run = compare_sources(original.source, source, {"--launch", original.launch});
    EXPECT_EQ(run.exit_code, 1) << source << run.output;
  });
}

}  // namespace
}  // namespace coalcheck::compare
