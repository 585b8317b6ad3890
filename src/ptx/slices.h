// Cuts out of a module's text what one kernel needs, so that a tool's time for it doesn't grow with the
// module.
#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace coalcheck::ptx {

class Slices {
 public:
  // `text` must outlive this. It needn't be valid.
  explicit Slices(std::string_view text);

  // The directives, and the functions, variables and debug strings that `kernel` leads to. Each keeps its
  // line numbers, as errors and machine code refer to them.
  std::string of(std::string_view kernel) const;

 private:
  // A declaration or a directive at the top level.
  struct Item {
    std::string_view text;
    size_t line;
  };

  std::vector<Item> items_;
  std::unordered_multimap<std::string_view, size_t>
      by_name_;  // Those that are always kept have an empty one.
};

}  // namespace coalcheck::ptx
