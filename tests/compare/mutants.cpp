#include "compare/mutants.h"

#include <regex>

#include "support/files.h"

namespace coalcheck::compare {

std::vector<Kernel> test_kernels() {
  const std::string text = read_file("tests/compare/kernels.cu", 1 << 20);
  const std::regex kernel(R"(// (.*<<<.*)\n((?:.+\n)+))");
  std::vector<Kernel> kernels;
  for (std::sregex_iterator match(text.begin(), text.end(), kernel), end; match != end; ++match) {
    kernels.push_back({match->str(1), match->str(2)});
  }
  return kernels;
}

std::vector<Mutant> mutants(const std::string& pattern, const std::string& replacement) {
  const std::regex site("__shared__.*|(" + pattern + ")");
  std::vector<Mutant> all;
  for (const Kernel& kernel : test_kernels()) {
    const std::string& text = kernel.source;
    for (std::sregex_iterator match(text.begin(), text.end(), site), end; match != end; ++match) {
      if (!(*match)[1].matched) continue;
      all.push_back({kernel, std::string(text).replace(match->position(), match->length(), replacement)});
    }
  }
  return all;
}

CliRun compare_sources(const std::string& before, const std::string& after, const Words& flags,
                       const std::string& via) {
  const TemporaryFolder folder;
  write_file(folder.path() / "old.cu", before);
  write_file(folder.path() / "new.cu", after);
  return run_coalcheck(Words{"compare", folder.path() / "old.cu", folder.path() / "new.cu", "--via", via} +
                       flags);
}

}  // namespace coalcheck::compare
