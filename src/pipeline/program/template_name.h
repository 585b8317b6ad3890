// A name such as `a<b<c, 4>, d>`, taken apart so that some of its template arguments can be left out.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace coalcheck::pipeline {

class TemplateName {
 public:
  // Any text will do: brackets that don't match are kept as they are, or closed at the end.
  explicit TemplateName(std::string_view text);

  // What precedes the arguments: "a".
  const std::string& head() const { return parts_.front().head; }

  // Protects the first argument in which the two names differ from being left out. False if they are equal.
  bool keep_difference_from(const TemplateName& other);

  // With "…" for as many arguments as it takes to get down to about this length, if that is possible.
  // Numbers, short words and repeats go first, and then the most deeply nested.
  std::string within(size_t length) const;

 private:
  // The whole name, or an argument at any depth. They are listed in the order of the text.
  struct Part {
    std::string head;
    std::string tail;  // What follows its arguments, such as `::type` or `*`.
    size_t parent = 0;
    size_t depth = 0;
    bool has_arguments = false;
    bool kept = false;
  };

  std::string text(const std::vector<bool>& left_out) const;

  std::vector<Part> parts_;
};

}  // namespace coalcheck::pipeline
