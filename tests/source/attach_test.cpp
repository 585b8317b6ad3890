#include "source/attach.h"

#include <gtest/gtest.h>

namespace coalcheck {
namespace {

Report with_accesses_on_every_line(const std::string& text, uint32_t lines) {
  Report report{.results = {{}}};
  for (uint32_t line = 1; line <= lines; ++line) {
    report.results[0].accesses.push_back({.source = {"a.cu", line}});
  }
  attach_sources(report, [&](const std::string&) { return text; });
  return report;
}

TEST(Sources, ACommentWithAReasonAcceptsItsLineOrTheNext) {
  const Report report = with_accesses_on_every_line(
      "a[i];  // coalcheck: accept by design\nb[i];\n  /* coalcheck: accept: rare */\nc[i];\n\"coalcheck: "
      "accept x\";\n",
      5);
  const std::vector<Access>& accesses = report.results[0].accesses;
  EXPECT_EQ(accesses[0].accepted, "by design");
  EXPECT_EQ(accesses[1].accepted, std::nullopt);
  EXPECT_EQ(accesses[3].accepted, "rare");
  EXPECT_EQ(accesses[4].accepted, std::nullopt);
  EXPECT_EQ(report.sources.at("a.cu").at(2), "b[i];");
}

TEST(Sources, ACommentWithoutAReasonAcceptsNothing) {
  const Report report = with_accesses_on_every_line("a[i];  // coalcheck: accept\n", 1);
  EXPECT_EQ(report.results[0].accesses[0].accepted, std::nullopt);
  EXPECT_EQ(report.notes.size(), 1U);
}

}  // namespace
}  // namespace coalcheck
