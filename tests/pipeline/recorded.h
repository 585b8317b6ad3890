// What the tests of recordings share, with and without a GPU.
#pragma once

#include "pipeline/run_on_gpu.h"

namespace coalcheck::pipeline {

inline const std::string kRecordedKernels = "tests/data/recording-v1/kernels.cu";

inline CliRun replay(const std::string& recording, const std::string& file = kRecordedKernels,
                     const std::string& via = "cpu") {
  return run_coalcheck({"kernel", file, "--via", via, "--launch", recording});
}

// Of its accesses to global memory.
inline std::set<std::string> buffers_of(const Result& result) {
  std::set<std::string> names;
  for (const Access& access : result.accesses) {
    if (access.space == Space::global) names.insert(access.buffer);
  }
  return names;
}

// `recorded` is a run of programs/recorded.cu, with recordings in `folder`. Each must give the counts of its
// result again. `follow` also checks the values that it reads.
inline void expect_same_launches(const Report& recorded, const std::filesystem::path& folder,
                                 const std::string& via) {
  const std::vector<std::tuple<std::string, std::string, std::set<std::string>>> expected = {
      {"follow", "follow", {"out", "rows", "check", "shifts"}},
      {"spread_float_2", "spread<float, 2>", {"in", "out"}},
      {"strided", "strided", {"in", "out"}},
      {"strided-2", "strided", {"in", "out"}},
      {"halves", "halves", {"left|right", "out"}}};
  std::vector<Result> results = recorded.results;
  for (const auto& [file, name, buffers] : expected) {
    const std::filesystem::path path = folder / (file + ".launch");
    const CliRun done = replay(path, kRecordedKernels, via);
    ASSERT_EQ(done.exit_code, 0) << done.output;
    const Result& result = done.report.results.at(0);
    const auto original = std::ranges::find(results, name, &Result::name);
    ASSERT_NE(original, results.end()) << name;
    EXPECT_EQ(result.name, name);
    EXPECT_EQ(name_of(result.via), via);
    EXPECT_EQ(result.global_traffic().sectors, original->global_traffic().sectors) << file;
    EXPECT_THAT(buffers_of(result), testing::IsSupersetOf(buffers)) << file;
    EXPECT_THAT(result.accesses, testing::Each(testing::Field(&Access::missing_data, testing::IsEmpty())));
    EXPECT_EQ(std::filesystem::status(path).permissions(), std::filesystem::perms(0600));
    results.erase(original);
  }
}

}  // namespace coalcheck::pipeline
