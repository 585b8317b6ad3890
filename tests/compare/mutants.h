// The kernels of kernels.cu, and versions of them with one mistake each.
#pragma once

#include "capture/cli_run.h"

namespace coalcheck::compare {

struct Kernel {
  std::string launch;
  std::string source;
};

struct Mutant {
  Kernel original;
  std::string source;
};

std::vector<Kernel> test_kernels();

// One mutant for each match of the regular expression in each kernel, outside declarations.
std::vector<Mutant> mutants(const std::string& pattern, const std::string& replacement);

// Runs `coalcheck compare old.cu new.cu` on these texts.
CliRun compare_sources(const std::string& before, const std::string& after, const Words& flags,
                       const std::string& via = "cpu");

}  // namespace coalcheck::compare
