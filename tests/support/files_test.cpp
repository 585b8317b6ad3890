#include "support/files.h"

#include <gtest/gtest.h>

#include "support/error.h"
#include "support/parallel.h"
#include "support/process.h"

namespace coalcheck {
namespace {

TEST(Files, ReadsTextAsWindowsSavesIt) {
  const TemporaryFolder folder;
  write_file(folder.path() / "é f.txt", "\xef\xbb\xbfone\r\ntwo\r\n");
  EXPECT_EQ(read_text(folder.path() / "é f.txt", 100), "one\ntwo\n");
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
