// What the tests of `coalcheck run` on a GPU share.
#pragma once

#include <gmock/gmock.h>

#include <filesystem>
#include <string>

#include "capture/cli_run.h"
#include "harness/gpu_test.h"
#include "support/files.h"
#include "support/process.h"
#include "support/toolkit.h"

namespace coalcheck::pipeline {

inline const std::string kPrograms = "tests/pipeline/programs/";

// Once in a process for each name.
inline std::string compile(const std::string& name, const Words& flags, const std::string& source) {
  static const TemporaryFolder kFolder;
  std::string binary = kFolder.path() / name;
  if (std::filesystem::exists(binary)) return binary;
  const ToolRun nvcc =
      run_tool(Words{require_in_toolkit("nvcc"), "-arch=native", source, "-o", binary} + flags);
  EXPECT_TRUE(nvcc.succeeded) << nvcc.output;
  return binary;
}

class ProgramOnGpu : public test::GpuTest {
 protected:
  virtual Via via() const { return Via::trace; }

  // A hang fails the test, as status 124.
  const Report& run(const Words& program, const Words& flags = {}, int exit_code = 0) {
    using testing::Not;
    run_ = run_coalcheck(Words{"run", "--via", std::string(name_of(via()))} + flags +
                         Words{"--", "timeout", "120"} + program);
    EXPECT_EQ(run_.exit_code, exit_code) << run_.output;
    EXPECT_THAT(run_.output, Not(testing::HasSubstr("status 124")));
    if (exit_code == 0) {
      // Other tests may be on the GPU.
      const auto warning =
          AllOf(testing::StartsWith("Warning: "), Not(testing::HasSubstr("another process")));
      EXPECT_THAT(run_.report.notes, Not(testing::Contains(warning)));
    }
    return run_.report;
  }

  CliRun run_;
};

}  // namespace coalcheck::pipeline
