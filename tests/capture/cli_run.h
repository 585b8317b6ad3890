// Runs the coalcheck binary. A process loads one driver for good, so each set-up needs a process of its own.
#pragma once

#include <string>
#include <vector>

#include "types/result.h"

namespace coalcheck {

using Words = std::vector<std::string>;

struct CliRun {
  int exit_code = 0;
  std::string output;  // Standard output and standard error.
  Report report;       // Empty if none was written.
  Words calls;         // To the stand-ins for the driver and CUPTI.

  // How many calls start with `prefix`.
  size_t count(const std::string& prefix) const;
};

// `environment` holds NAME=VALUE. All commands but `doctor` are asked for JSON.
CliRun run_coalcheck(const Words& arguments, const Words& environment = {});

// With the stand-ins of tests/gpu/fake, in which `failure`, as FUNCTION=CODE, is staged.
CliRun run_on_fake_gpu(const Words& arguments, const std::string& failure = "",
                       const Words& environment = {});

// With a libcuda that can't be loaded.
CliRun run_without_driver(const Words& arguments);

// The command that analyses a launch of a kernel in kernels.cu.
Words test_kernel(const std::string& launch);

Words operator+(Words first, const Words& second);

}  // namespace coalcheck
