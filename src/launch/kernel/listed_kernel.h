#pragma once

#include <string>

namespace coalcheck::launch {

// A kernel of a user's file, as the listing shows it.
struct ListedKernel {
  std::string name;
  std::string line;      // Empty if no line can name the kernel.
  std::string obstacle;  // Why the line doesn't run, or why there is none. Empty if it runs.

  bool operator==(const ListedKernel&) const = default;
};

}  // namespace coalcheck::launch
