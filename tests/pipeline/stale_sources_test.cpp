// What a run on a GPU leaves is made here by hand: a cubin, and which binary had it loaded.
#include "pipeline/program/stale_sources.h"

#include <gmock/gmock.h>

#include "inject/common/cubins.h"
#include "inject/journal/binaries.h"
#include "support/files.h"
#include "support/process.h"
#include "support/toolkit.h"

namespace coalcheck::pipeline {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

class StaleSources : public testing::Test {
 protected:
  void SetUp() override {
    write_file(source,
               "__global__ void k(float* p) { p[8 * threadIdx.x] = 1; }  // coalcheck: accept rare\n");
    compile("-cubin", "k.cubin");
  }

  fs::path compile(const std::string& kind, const std::string& name) const {
    const ToolRun run = run_tool(
        {require_in_toolkit("nvcc"), "-arch=sm_90", "-lineinfo", kind, source, "-o", folder.path() / name});
    EXPECT_TRUE(run.succeeded) << run.output;
    return folder.path() / name;
  }

  void make_older_than_source(const fs::path& binary) const {
    fs::last_write_time(binary, fs::last_write_time(source) - std::chrono::seconds(1));
  }

  Report attached() const {
    Report report;
    report.results.emplace_back().accesses.emplace_back().source = {source, 1};
    attach_current_sources(report, folder.path());
    return report;
  }

  TemporaryFolder folder;
  std::string source = folder.path() / "k.cu";
};

TEST_F(StaleSources, AreNeitherQuotedNorObeyed) {
  const fs::path binary = compile("-c", "app");
  inject::save_binary_code({binary, "k.cubin"}, folder.path());
  const Report current = attached();
  EXPECT_THAT(current.notes, IsEmpty());
  EXPECT_THAT(current.sources, SizeIs(1));
  EXPECT_EQ(current.results[0].accesses[0].accepted, "rare");

  make_older_than_source(binary);
  const Report stale = attached();
  EXPECT_THAT(stale.notes, ElementsAre(HasSubstr(source + " is newer than " + binary.string())));
  EXPECT_THAT(stale.sources, IsEmpty());
  EXPECT_EQ(stale.results[0].accesses[0].accepted, std::nullopt);
}

TEST_F(StaleSources, AreNotThoseThatAProgramCompilesAsItRuns) {
  const fs::path loader = folder.path() / "loader";
  fs::copy_file("/bin/sh", loader);
  make_older_than_source(loader);
  inject::save_binary_code({loader, "k.cubin"}, folder.path());
  EXPECT_THAT(attached().sources, SizeIs(1));
}

TEST_F(StaleSources, AreHeldAgainstTheBinaryThatLoadsTheCubin) {
  const std::string saved =
      inject::save_cubin(read_file(folder.path() / "k.cubin", 1 << 20), folder.path()).file;
  const std::vector<inject::BinaryCode> code = inject::read_binary_code(folder.path());
  ASSERT_THAT(code, SizeIs(1));
  EXPECT_EQ(code[0].binary, fs::canonical("/proc/self/exe"));
  EXPECT_EQ(code[0].cubin, saved);
}

}  // namespace
}  // namespace coalcheck::pipeline
