#include "support/process.h"

#include <gtest/gtest.h>
#include <sys/wait.h>

#include <csignal>

#include "support/error.h"

namespace coalcheck {
namespace {

volatile std::sig_atomic_t signals = 0;

TEST(Tool, GivesItsOutputAndItsStatus) {
  const ToolRun run = run_tool({"sh", "-c", "echo out; echo error >&2; exit 3"});
  EXPECT_EQ(std::pair(run.succeeded, run.output), std::pair(false, std::string("out\nerror\n")));
  EXPECT_THROW(run_tool({"no-such-tool"}), CannotMeasure);
}

TEST(Tool, GoesUnnoticedByTheProgramThatItRunsIn) {
  const auto before = std::signal(SIGCHLD, [](int) { signals = 1; });
  EXPECT_TRUE(run_tool({"true"}).succeeded);
  EXPECT_EQ(signals, 0);
  EXPECT_EQ(waitpid(-1, nullptr, WNOHANG | __WALL), -1);
  std::signal(SIGCHLD, SIG_IGN);
  EXPECT_FALSE(run_tool({"false"}).succeeded);
  EXPECT_TRUE(run_tool({"true"}).succeeded);
  std::signal(SIGCHLD, before);
}

}  // namespace
}  // namespace coalcheck
