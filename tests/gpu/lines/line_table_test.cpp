#include "gpu/lines/line_table.h"

#include <gmock/gmock.h>

#include <filesystem>
#include <random>
#include <set>

#include "support/error.h"
#include "support/files.h"
#include "types/names.h"

namespace coalcheck::gpu {
namespace {

using testing::Contains;
using testing::Each;
using testing::IsEmpty;
using testing::IsSupersetOf;
using testing::MatchesRegex;

constexpr uint64_t kInstructionBytes = 16;
constexpr uint64_t kMostCodeBytes = 16 << 10;
const std::string kSource = "tests/gpu/data/instructions.cu";

std::string cubin(const std::string& form) { return read_file(CUBINS + form + ".cubin", 64 << 20); }

// Each distinct chain in a function, as "inner.h:3 < outer.cu:7". Offsets would vary with the toolkit.
std::set<std::string> chains(const LineTable& table, const std::string& function) {
  std::set<std::string> found;
  for (uint64_t offset = 0; offset < kMostCodeBytes; offset += kInstructionBytes) {
    std::string text;
    for (SourceLine source : table.chain(function, offset)) {
      source.file = std::filesystem::path(source.file).filename();
      text += (text.empty() ? "" : " < ") + to_string(source);
    }
    if (!text.empty()) found.insert(text);
  }
  return found;
}

std::set<uint32_t> user_lines(const LineTable& table, const std::string& function) {
  std::set<uint32_t> lines;
  for (uint64_t offset = 0; offset < kMostCodeBytes; offset += kInstructionBytes) {
    const SourceLine source = table.user_lines(function, offset).source;
    if (source.line == 0) continue;
    EXPECT_EQ(source.file, kSource);
    lines.insert(source.line);
  }
  return lines;
}

class WithLineInfo : public testing::TestWithParam<const char*> {
 protected:
  const LineTable table{cubin(GetParam())};
};

INSTANTIATE_TEST_SUITE_P(LineTable, WithLineInfo, testing::Values("sm_80-lineinfo", "sm_90-lineinfo"));

TEST_P(WithLineInfo, FollowsInlinedCallsOutwards) {
  EXPECT_THAT(chains(table, "calls"),
              Contains(MatchesRegex("sm_32_intrinsics.hpp:[0-9]+ < instructions.cu:5 < instructions.cu:13")));
}

TEST_P(WithLineInfo, ReportsTheInnermostLineOutsideTheToolkit) {
  EXPECT_THAT(user_lines(table, "calls"), IsSupersetOf({5, 9, 14, 15}));
  EXPECT_THAT(user_lines(table, "staged"), IsSupersetOf({37, 46}));
}

TEST_P(WithLineInfo, KeepsTheUsersCallersAndDropsTheToolkitsFrames) {
  std::set<uint32_t> callers_of_helper;
  for (uint64_t offset = 0; offset < kMostCodeBytes; offset += kInstructionBytes) {
    const UserLines lines = table.user_lines("calls", offset);
    if (lines.source.line != 5) continue;
    ASSERT_EQ(lines.callers.size(), 1);
    EXPECT_EQ(lines.callers[0].file, kSource);
    callers_of_helper.insert(lines.callers[0].line);
  }
  EXPECT_THAT(callers_of_helper, Contains(13));
}

TEST_P(WithLineInfo, KeepsKernelsApartThoughAllStartAtZero) {
  EXPECT_THAT(user_lines(table, "generic"),
              testing::AllOf(Contains(23), Each(testing::Ge(18)), Each(testing::Le(24))));
}

TEST_P(WithLineInfo, HasNoLinePastTheEndOrInAnUnknownFunction) {
  EXPECT_THAT(table.chain("calls", kMostCodeBytes), IsEmpty());
  EXPECT_THAT(table.chain("missing", 0), IsEmpty());
}

TEST_P(WithLineInfo, FallsBackToTheInnermostLineWhereNoFileIsTheUsers) {
  const auto none = [](const std::string&) { return ""; };
  EXPECT_EQ(table.user_lines("calls", 0, none).source, table.chain("calls", 0).at(0));
}

TEST(LineTable, ReadsADebugBuild) {
  EXPECT_THAT(chains(LineTable(cubin("sm_90-G")), "_Z14through_a_callPKfi"), Contains("instructions.cu:9"));
}

TEST(LineTable, GivesNoLineWithoutLineInformation) {
  EXPECT_EQ(LineTable(cubin("sm_90-O3")).user_lines("calls", 0), UserLines{});
}

TEST(LineTable, RefusesWhatIsNoCubin) {
  EXPECT_THROW(LineTable(""), CannotMeasure);
  EXPECT_THROW(LineTable(std::string(100, 'x')), CannotMeasure);
  EXPECT_THROW(LineTable(cubin("sm_90-lineinfo").substr(0, 1000)), CannotMeasure);
}

TEST(LineTable, ReadsOrRefusesADamagedCubin) {
  const std::string whole = cubin("sm_90-lineinfo");
  std::mt19937 random(1);
  int refused = 0;
  for (int attempt = 0; attempt < 500; ++attempt) {
    std::string damaged = whole;
    for (int change = 0; change < 20; ++change) {
      damaged[random() % damaged.size()] = static_cast<char>(random());
    }
    try {
      chains(LineTable(damaged), "calls");
    } catch (const CannotMeasure&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 0);
  EXPECT_LT(refused, 500);
}

}  // namespace
}  // namespace coalcheck::gpu
