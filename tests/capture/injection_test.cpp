#include "capture/program/injection.h"

#include <gmock/gmock.h>

#include "support/error.h"
#include "support/files.h"
#include "support/process.h"

namespace coalcheck::capture {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

TEST(Injection, AutoFallsBackInAnInstallAndSaysWhyButANamedSourceDoesNot) {
  const TemporaryFolder prefix;
  const fs::path library = prefix.path() / "lib/coalcheck/libcoalcheck-counters.so";
  fs::create_directories(library.parent_path());
  write_file(library, "");

  const Injection injection = find_injection(std::nullopt, prefix.path() / "bin");
  EXPECT_EQ(injection.via, Via::counters);
  EXPECT_EQ(injection.library, library);
  EXPECT_THAT(injection.fallback, HasSubstr("libcoalcheck-trace.so is not beside"));
  EXPECT_THROW(find_injection(Via::trace, prefix.path() / "bin"), CannotMeasure);
}

TEST(Injection, TheLibraryShowsOnlyItsEntryPointsAndNeedsNoCudaOrCppLibrary) {
  const std::string library = find_injection(std::nullopt, executable_folder() / "../..").library;
  EXPECT_EQ(
      run_tool({"nm", "--dynamic", "--defined-only", "--format=just-symbols", library}).output,
      "InitializeInjection\nInitializeInjectionNvtx2\nInitializeInjectionNvtxExtension\ncoalcheck_block\n");
  EXPECT_THAT(run_tool({"readelf", "--dynamic", library}).output,
              testing::Not(testing::ContainsRegex("\\[lib(stdc|cu|sanitizer)")));
}

}  // namespace
}  // namespace coalcheck::capture
