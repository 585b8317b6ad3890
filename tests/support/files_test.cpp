#include "support/files.h"

#include <gmock/gmock.h>

#include <csignal>

#include "support/error.h"
#include "support/parallel.h"
#include "support/process.h"

namespace coalcheck {
namespace {

using namespace std::string_literals;
using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(Files, ReadsTextAsWindowsSavesIt) {
  const TemporaryFolder folder;
  write_file(folder.path() / "é f.txt", "\xef\xbb\xbfone\r\ntwo\r\n");
  EXPECT_EQ(read_text(folder.path() / "é f.txt", 100), "one\ntwo\n");
}

TEST(Files, NamesUtf16) {
  const TemporaryFolder folder;
  for (const std::string& text : {"\xff\xfe{\0"s, "\xfe\xff\0{"s, "{\0}\0"s, "\0{\0}"s}) {
    write_file(folder.path() / "wide", text);
    EXPECT_THAT([&] { read_text(folder.path() / "wide", 100); },
                ThrowsMessage<BadInput>(HasSubstr("UTF-16")));
  }
}

TEST(Files, RefusesWhatIsMissingTooLargeOrAFolder) {
  const TemporaryFolder folder;
  EXPECT_THROW(read_file(folder.path() / "missing", 100), BadInput);
  EXPECT_THROW(read_file(folder.path(), 100), BadInput);
  EXPECT_THROW(read_file("/dev/zero", 100), BadInput);
}

TEST(Files, ChecksAnOutputWithoutLeavingATrace) {
  const TemporaryFolder folder;
  require_writable(folder.path() / "new.json");
  EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
  EXPECT_THROW(require_writable(folder.path()), BadInput);
  EXPECT_THROW(require_writable(folder.path() / "missing/new.json"), BadInput);
}

TEST(Files, WritesThroughALink) {
  const TemporaryFolder folder;
  write_file(folder.path() / "target", "old");
  std::filesystem::create_symlink("target", folder.path() / "link");
  write_file(folder.path() / "link", "new");
  EXPECT_EQ(read_file(folder.path() / "target", 100), "new");
}

TEST(Files, AReplacedFileKeepsItsPermissions) {
  const TemporaryFolder folder;
  const std::filesystem::path file = folder.path() / "private.json";
  write_file(file, "old");
  std::filesystem::permissions(file, std::filesystem::perms::owner_all);
  write_file(file, "new");
  EXPECT_EQ(std::filesystem::status(file).permissions(), std::filesystem::perms::owner_all);
}

TEST(Process, PassesArgumentsAsTheyAre) {
  const ToolRun run = run_tool({"echo", "$HOME; *"});
  EXPECT_TRUE(run.succeeded);
  EXPECT_EQ(run.output, "$HOME; *\n");
  EXPECT_FALSE(run_tool({"false"}).succeeded);
  EXPECT_THROW(run_tool({"/no/such/tool"}), CannotMeasure);
}

TEST(Process, NamesAFullTemporaryFolder) {
  EXPECT_THAT(
      [] {
        run_tool({"sh", "-c", "LC_ALL=C cat /dev/zero >/dev/full"});
      },
      ThrowsMessage<CannotMeasure>(HasSubstr("set TMPDIR")));
}

// The tool makes a temporary file, sends the signal to this process, and would then go on for a minute.
void be_terminated_during_tool(const std::string& temporary, int signal) {
  setenv("TMPDIR", temporary.c_str(), 1);
  std::signal(signal, SIG_DFL);
  catch_interrupts();
  run_tool({"sh", "-c", fmt::format("mktemp; kill -{} {}; sleep 60", signal, getpid())});
}

TEST(ProcessDeathTest, TerminationLeavesNoTemporaryFiles) {
  // Not a TemporaryFolder, which the child would inherit and wait for.
  std::string temporary = testing::TempDir() + "terminated-XXXXXX";
  ASSERT_NE(mkdtemp(temporary.data()), nullptr);
  for (const int signal : {SIGTERM, SIGHUP, SIGPIPE}) {
    EXPECT_EXIT(be_terminated_during_tool(temporary, signal), testing::KilledBySignal(signal), "");
    EXPECT_TRUE(std::filesystem::is_empty(temporary));
  }
  std::filesystem::remove_all(temporary);
}

TEST(Parallel, ReportsTheLowestFailure) {
  try {
    parallel_for(1000, 4, [](size_t index, unsigned) {
      if (index >= 17) throw BadInput("{}", index);
    });
    FAIL();
  } catch (const BadInput& error) {
    EXPECT_STREQ(error.what(), "17");
  }
}

}  // namespace
}  // namespace coalcheck
