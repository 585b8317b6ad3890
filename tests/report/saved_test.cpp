
#include <gmock/gmock.h>

#include "report/formats.h"
#include "report/merge.h"
#include "report/samples.h"
#include "report/unjudged.h"
#include "support/error.h"

namespace coalcheck::report {
namespace {

using samples::everything;
using testing::HasSubstr;
using testing::ThrowsMessage;

std::string edited(const std::string& from, const std::string& to) {
  std::string json = to_json(everything());
  return json.replace(json.find(from), from.size(), to);
}

void expect_refused(const std::string& json, const std::string& message) {
  EXPECT_THAT([&] { from_json(json, "r.json"); }, ThrowsMessage<BadInput>(HasSubstr(message)));
}

TEST(Saved, LosesNothing) { EXPECT_EQ(from_json(to_json(everything()), ""), everything()); }

TEST(Saved, ReplacesInvalidUtf8) {
  Report latin = everything();
  latin.results[0].name = "caf\xe9 \xed\xa0\x80 \xc0\x80 \xf0\x9f\x98\x80\xe2";
  EXPECT_EQ(from_json(to_json(latin), "").results[0].name, "caf� ��� �� 😀�");
}

TEST(Saved, AcceptsAByteOrderMarkLaterKeysAndLaterCauses) {
  EXPECT_EQ(from_json("\xef\xbb\xbf" + to_json(everything()), ""), everything());
  EXPECT_EQ(from_json(edited("\"op\"", "\"later\": {\"results\": [{}]}, \"op\""), ""), everything());
  EXPECT_EQ(from_json(edited("\"kind\"", "\"later\": [{}], \"kind\""), ""), everything());
  EXPECT_FALSE(from_json(edited("strided", "later"), "").results[0].accesses[0].cause);
}

TEST(Saved, KnowsTheHarmlessOmissionsOfEarlierVersions) {
  const auto omission = [](const char* what) {
    Report old = everything();
    old.results.at(0).not_judged = {{.what = what}};
    return from_json(to_json(old), "").results.at(0).not_judged.at(0);
  };
  EXPECT_FALSE(may_hide_cost(omission("local memory")));
  EXPECT_FALSE(may_hide_cost(omission("kernel")));
  EXPECT_TRUE(may_hide_cost(omission("surface access")));
}

TEST(Saved, KnowsAFileThatIsCutAnywhere) {
  const std::string json = to_json(everything());
  for (size_t length = 1; length + 1 < json.size(); length += 13) {
    expect_refused(json.substr(0, length), "'r.json' is truncated");
  }
  expect_refused("", "is empty");
}

TEST(Saved, RefusesForeignAndNewerFiles) {
  for (const char* json : {"[1]", "3", R"({"results": [{"a": 1}]})", "name,stride\n"}) {
    expect_refused(json, "is not a coalcheck report");
  }
  expect_refused(std::string(100'000, '['), "nested too deeply");
  expect_refused(R"({"results": [{}], "schema_version": 2, "tool_version": "9"})", "has schema version 2");
}

TEST(Saved, SaysWhereAFileIsInconsistent) {
  expect_refused(edited("\"requests\": 512", "\"requests\": -1"), "/results/0/accesses/0/requests should be");
  expect_refused(edited("\"ideal_sectors\": 2048", "\"ideal_sectors\": 99999"), "minimum above its count");
  expect_refused(edited("\"moved_bytes\": ", "\"moved_bytes\": 1"), "its other counts give 524288");
  expect_refused(edited("\"schema_version\": 1", "\"schema_version\": 1.0"), "/schema_version should be");
  expect_refused(edited("\"via\"", "\"by\""), "/results/0 lacks 'via'");
  expect_refused(edited("\"load\"", "\"lend\""), "unknown value 'lend'");
  expect_refused(edited("\"results\": [", "\"results\": [1, "), "should be an object");
}

TEST(Csv, HasARowPerAccessWithTheParametersAsColumns) {
  const std::string csv = to_csv(samples::report(Report::Kind::pattern, {samples::copy(4)}));
  EXPECT_THAT(csv, testing::StartsWith("name,stride,offset,type,in_place,grid,"));
  EXPECT_THAT(csv, HasSubstr("\ncopy,4,0,char,false,64x1x1,256x1x1,sm_90,cpu,false,1,,k.cu,9,out,store,"
                             "global,1,512,2048,512,4,"));
  EXPECT_EQ(std::ranges::count(csv, '\n'), 3);
}

TEST(Csv, KeepsTextFromBecomingFormulas) {
  Report hostile = samples::kernel({samples::load(1, 4)});
  hostile.results[0].name = "=f(\"a\", 1)";
  hostile.results[0].parameters = {{"shift", int64_t{-3}}, {"line", " -1+tid"}};
  EXPECT_THAT(to_csv(hostile), HasSubstr("\n\"'=f(\"\"a\"\", 1)\",-3,' -1+tid,"));
  EXPECT_THAT(to_csv(hostile), testing::StartsWith("name,shift,parameter_line,"));
}

TEST(Merge, SumsLikeLaunchesAndKeepsUnlikeOnesApart) {
  Report other = samples::program();
  other.results[2] = samples::result("fine", {samples::load(9, 8)});
  const Report sum = merge({samples::program(), other});
  ASSERT_EQ(sum.results.size(), 4);
  EXPECT_EQ(sum.results[1].accesses[0].traffic.requests, 1024);
  EXPECT_EQ(sum.results[1].coverage, (Coverage{Coverage::Unit::launches, 2, 200}));
  EXPECT_EQ(sum.program, (ProgramRun{2, 204, 6}));
}

TEST(Merge, MakesASweepOfSinglePoints) {
  const auto point = [](int64_t stride) {
    return samples::report(Report::Kind::pattern, {samples::copy(stride)});
  };
  EXPECT_THAT(merge({point(1), point(2)}).swept, testing::ElementsAre("stride"));
  EXPECT_THROW(merge({point(1), samples::program()}), BadInput);
}

}  // namespace
}  // namespace coalcheck::report
