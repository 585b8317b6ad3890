// `coalcheck: accept REASON` comments, with which a user tells the gates to pass the accesses of one line.
//
// A comment on a line with code covers that line. One that stands alone covers the next line of code, unless
// an empty line comes first. The words must start the comment, or a line of a block comment, and the reason
// may go on over the following lines. Whatever is doubtful accepts nothing and gets a note, since a gate that
// passes by accident is worse than one that fails with an explanation.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace coalcheck {

// Those of one C++, PTX or Python file.
class AcceptComments {
 public:
  AcceptComments(std::string file, std::string_view text);

  // The reason of the comment that covers `line`, if one does.
  std::optional<std::string> reason_for(uint32_t line) const;

  // A sentence for each comment that is malformed, or that covers none of the lines with accesses. The
  // latter is said only within functions that have such a line: the others may not have been launched.
  std::vector<std::string> notes(const std::set<uint32_t>& lines_with_accesses) const;

  struct Comment {
    uint32_t line = 0;
    uint32_t covered_line = 0;  // Zero if no code follows.
    std::string reason;
    std::string fault;        // Why it accepts nothing: "gives no reason". Empty for a good one.
    bool is_mention = false;  // The words stand in other text, so they may be prose and not meant to accept.
  };

 private:
  std::string file_;
  std::vector<Comment> comments_;
  std::vector<uint32_t> function_of_line_;
};

}  // namespace coalcheck
