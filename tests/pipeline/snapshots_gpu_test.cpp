// Recordings that are made on a GPU, and the estimates that come from snapshots.
#include <nlohmann/json.hpp>

#include "pipeline/recorded.h"

namespace coalcheck::pipeline {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

class SnapshotsOnGpu : public ProgramOnGpu {
 protected:
  // Unlike -arch=native, this includes PTX.
  static std::string with_ptx() { return "-arch=sm_" + std::to_string(gpu::open_gpu(0).device.arch.sm); }

  const TemporaryFolder folder_;
  const std::filesystem::path saved_ = folder_.path() / "saved";
};

TEST_F(SnapshotsOnGpu, AreRecordedBesideCublas) {
  const std::string program =
      compile("recorded", {with_ptx(), "-lineinfo", "-DWITH_CUBLAS", "-lcublas"}, kPrograms + "recorded.cu");
  const Report& report = run({program}, {"--record", saved_});
  EXPECT_THAT(report.notes, Contains(HasSubstr("No launch was recorded for 1 result")));
  expect_same_launches(report, saved_, "cpu");
  expect_same_launches(report, saved_, "counters");
}

TEST_F(SnapshotsOnGpu, AreRecordedWithoutPtxOrLines) {
  const std::string program = compile("bare", {}, kPrograms + "recorded.cu");
  EXPECT_EQ(run({program}, {"--record", saved_}).results.at(0).estimate.value().doubt, Doubt::from_counts);
  const CliRun done = replay(saved_ / "follow.launch");
  ASSERT_EQ(done.exit_code, 0) << done.output;
  EXPECT_THAT(buffers_of(done.report.results.at(0)), Contains("rows"));
}

TEST_F(SnapshotsOnGpu, AreRecordedOfAnExtensionOfPyTorch) {
  if (!run_tool({"env", "python3", "-c", "import importlib.util as u; assert u.find_spec('torch')"})
           .succeeded) {
    GTEST_SKIP() << "no PyTorch";
  }
  const Report& report = run({"python3", kPrograms + "extension.py", folder_.path()}, {"--record", saved_});
  const auto original = std::ranges::find(report.results, "pick_rows<float>", &Result::name);
  ASSERT_NE(original, report.results.end()) << run_.output;
  const CliRun done = replay(saved_ / "pick_rows_float.launch", kPrograms + "extension.cu");
  ASSERT_EQ(done.exit_code, 0) << done.output;
  EXPECT_THAT(buffers_of(done.report.results.at(0)), ElementsAre("out", "rows", "table"));
  EXPECT_EQ(done.report.results.at(0).global_traffic().sectors, original->global_traffic().sectors);
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(saved_), {}), 1);
}

TEST_F(SnapshotsOnGpu, PromiseTheGainsOfTheTimedPairs) {
  const std::string program =
      compile("pairs", {with_ptx(), "-lineinfo", "-Itests/data/timed-pairs"}, kPrograms + "pairs.cu");
  const Report& report = run({program});
  const std::string gpu = report.results.at(0).estimate.value().gpu;
  if (gpu != "h100" && gpu != "h200") GTEST_SKIP() << "the pairs weren't timed on this GPU";
  size_t close = 0;
  for (const auto& pair : nlohmann::json::parse(read_file("tests/data/timed-pairs/answers.json", 1 << 20))) {
    const std::string line = pair["before"]["launch"];
    const auto result = std::ranges::find_if(report.results, [&](const Result& each) {
      return line.starts_with(each.name + "<<<dim3") ||
             line.starts_with(each.name + "<<<" + std::to_string(each.grid.x) + ",");
    });
    ASSERT_NE(result, report.results.end()) << line;
    const double gain = pair["before"]["us"][gpu].get<double>() / pair["after"]["us"][gpu].get<double>();
    const double promised = result->estimate.value().slowdown;
    EXPECT_FALSE(result->estimate->doubt) << line;
    EXPECT_THAT(buffers_of(*result), testing::Each(testing::Not(HasSubstr("#")))) << line;
    EXPECT_FALSE(gain >= 1.7 && promised < 1.4) << line;
    EXPECT_FALSE(pair.contains("harmless") && promised >= 1.4) << line;
    close += gain >= 1.3 && std::max(gain / promised, promised / gain) <= 1.3 ? 1 : 0;
  }
  EXPECT_GE(close, 13);
}

}  // namespace
}  // namespace coalcheck::pipeline
