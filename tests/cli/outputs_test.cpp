#include "cli/outputs.h"

#include <gmock/gmock.h>

#include "report/formats.h"
#include "report/samples.h"
#include "support/files.h"

namespace coalcheck::cli {
namespace {

using namespace samples;

TEST(Finish, SavesWhatItCanWhenOneOutputFails) {
  const TemporaryFolder folder;
  const Outputs outputs{.files = {{"--csv", "/dev/full"}, {"--json", folder.path() / "r.json"}}};
  EXPECT_THROW(finish(program(), outputs, {}), BadInput);
  EXPECT_EQ(report::load(outputs.files.at("--json")).results.size(), program().results.size());
}

TEST(CheckOutputs, RefusesClashesAndUnwritableFiles) {
  const TemporaryFolder folder;
  const std::string file = folder.path() / "a";
  const std::string link = folder.path() / "link";
  write_file(file, "");
  std::filesystem::create_symlink(file, link);
  EXPECT_NO_THROW(check_outputs({.files = {{"--csv", "-"}, {"--json", file}}}));
  EXPECT_THROW(check_outputs({.files = {{"--csv", "-"}, {"--json", "-"}}}), BadInput);
  EXPECT_THROW(check_outputs({.files = {{"--csv", "-"}}, .format = "compiler"}), BadInput);
  EXPECT_THROW(check_outputs({.files = {{"--csv", file + "x"}, {"--json", folder.path() / "./ax"}}}),
               BadInput);
  EXPECT_THROW(check_outputs({.files = {{"--json", link}}}, {file}), BadInput);
  EXPECT_THROW(check_outputs({.files = {{"--json", folder.path() / "missing/a"}}}), BadInput);
  EXPECT_THROW(check_outputs({.files = {{"--json", ""}}}), BadInput);
}

}  // namespace
}  // namespace coalcheck::cli
