// Counts that were measured on an H100. tests/data/known-answers/README.md says how.
#include <nlohmann/json.hpp>

#include "capture/kernel_workload.h"
#include "harness/harness.h"
#include "pipeline/analyse.h"
#include "support/files.h"
#include "support/text.h"
#include "types/names.h"

namespace coalcheck::test {
namespace {

const std::string kFolder = "tests/data/known-answers/";

Traffic total_at(const Result& result, Space space, uint32_t line, const std::string& op = "") {
  Traffic total;
  for (const Access& access : result.accesses) {
    if (access.space == space && access.source.line == line && (op.empty() || op == name_of(access.op))) {
      total += access.traffic;
    }
  }
  return total;
}

void expect_line(const Result& result, const nlohmann::json& row) {
  const Traffic total = total_at(result, Space::global, row["line"], row["op"]);
  EXPECT_EQ(total.sectors > total.ideal_sectors, row["sectors"] > row["ideal_sectors"]) << row;
  if (!row.contains("reshaped_by_ptxas")) {
    EXPECT_EQ(total, Traffic::of_sectors(row["requests"], row["sectors"], row["ideal_sectors"])) << row;
  }
  for (const Access& access : result.accesses) {
    if (!row.contains("causes") || row["line"] != access.source.line || row["op"] != name_of(access.op) ||
        !access.cause) {
      continue;
    }
    EXPECT_THAT(row["causes"].get<std::vector<std::string>>(), testing::Contains(name_of(*access.cause)))
        << row;
  }
}

TEST(KnownAnswers, Kernels) {
  const auto cases = nlohmann::json::parse(read_text(kFolder + "answers.json", 1 << 20));
  std::vector<launch::LaunchGroup> groups;
  for (const nlohmann::json& each : cases) {
    launch::LaunchGroup& group = groups.emplace_back(launch::LaunchGroup{{each["launch"]}});
    for (const auto& [name, file] : each.value("data", std::map<std::string, std::string>{})) {
      group.data.try_emplace(name, file, kFolder);
    }
  }
  const launch::KernelPlan plan({kFolder + "kernels.cu", {}}, groups, {});
  const Report report =
      pipeline::analyse(capture::kernel_workload({&plan, 1}), {.via = Via::cpu, .exact = true});
  ASSERT_EQ(report.results.size(), 65U);
  for (size_t n = 0; n < cases.size(); ++n) {
    SCOPED_TRACE(cases[n]["name"].get<std::string>());
    for (const nlohmann::json& row : cases[n]["global"]) expect_line(report.results[n], row);
    for (const nlohmann::json& row : cases[n].value("shared", nlohmann::json::array())) {
      EXPECT_EQ(total_at(report.results[n], Space::shared, row["line"]).excess_wavefronts(),
                row["wavefronts"].get<uint64_t>() - row["ideal_wavefronts"].get<uint64_t>());
    }
  }
}

TEST(KnownAnswers, Sweep) {
  const std::vector<launch::Launch> launches =
      pattern_launches("copy", {"type=char,short,float,double,float4", "stride=0..9,12,16,17,24,31,32,33,64",
                                "offset=0..4,7,8,15,16,17,31,32"});
  const std::string table = read_text(kFolder + "sweep.csv", 1 << 20);
  const std::vector<std::string_view> lines = split(trim(table), '\n');
  ASSERT_EQ(lines.size(), launches.size() + 1);
  for (size_t n = 0; n < launches.size(); ++n) {
    const Result result = judged(launches[n]);
    const Traffic load = row(result, "in").traffic;
    const Traffic store = row(result, "out", Op::store).traffic;
    EXPECT_THAT(std::string(lines[n + 1]),
                testing::EndsWith(
                    fmt::format(",{},{},{},{}", load.requests, load.sectors, store.requests, store.sectors)));
  }
}

}  // namespace
}  // namespace coalcheck::test
