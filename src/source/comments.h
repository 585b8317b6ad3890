// Finds the comments of a source file, so that text in a string or in code is never taken for one.
// It knows the tokens that can hide a comment's opener, and no more of either language's grammar.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace coalcheck {

// One line of a comment, without its `//`, `#`, `/*` or `*/`.
struct CommentLine {
  uint32_t line = 0;    // From 1.
  uint32_t column = 0;  // Of the comment's opener, from 0.
  // The lines of one block comment share a number, and every other comment has its own.
  uint32_t comment = 0;
  std::string_view text;
};

struct CommentedSource {
  // A name such as `k.py`, or a first line that starts with `#!`, means Python. Any other file is read as
  // C++, whose comments are also those of PTX. `text` must outlive this.
  CommentedSource(const std::string& file, std::string_view text);

  struct Line {
    bool has_code = false;
    bool has_comment = false;
    // Lines with equal numbers belong to one function, or stand between it and the function before.
    uint32_t function = 0;
  };

  std::vector<CommentLine> comments;  // In the order of the text.
  std::vector<Line> lines;            // By line number. The first and the last are no lines of the file.
};

}  // namespace coalcheck
