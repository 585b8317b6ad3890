#include "source/accept_comments.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "source/comments.h"
#include "support/text.h"

namespace coalcheck {
namespace {

constexpr std::string_view kTool = "coalcheck";
constexpr std::string_view kVerb = "accept";
constexpr size_t kMaxReasonBytes = 1000;

bool in_word(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || (c & 0x80) != 0; }

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lower;
}

std::string_view without_leading(std::string_view text, std::string_view characters) {
  return text.substr(std::min(text.find_first_not_of(characters), text.size()));
}

// Without the star that starts a line of a block comment. A second `//` or `#` stays, as it shows a comment
// that was itself commented out.
std::string_view words_of(const CommentLine& comment) { return trim(without_leading(comment.text, " \t*")); }

// Whether a line of a comment is a statement that was commented out, and not prose.
bool looks_like_code(std::string_view text) {
  text = trim(text.substr(0, std::min(text.find(" //"), text.find(" #"))));
  if (text.empty()) return false;
  if (text.ends_with(';') || text.ends_with('{')) return text.find_first_of("=([") != std::string_view::npos;
  // Python has no such ending, but starts with a name that is called or assigned to.
  const size_t name_end = std::min(text.find_first_of(" ([="), text.size());
  const bool is_applied = text.substr(name_end).starts_with('(') || text.substr(name_end).starts_with('[');
  const bool is_assigned = without_leading(text.substr(name_end), " +-*").starts_with('=');
  return name_end > 0 && (is_applied || is_assigned) && (text.ends_with(')') || text.ends_with(']'));
}

// Where `text` seems to address coalcheck, however it is spelled.
size_t find_marker(std::string_view text) {
  const std::string lower = lower_case(text);
  for (size_t at = lower.find(kTool); at != std::string::npos; at = lower.find(kTool, at + 1)) {
    const std::string_view rest = std::string_view(lower).substr(at + kTool.size());
    if ((at == 0 && trim(rest).starts_with(':')) || without_leading(rest, " \t:-_").starts_with(kVerb)) {
      return at;
    }
  }
  return std::string_view::npos;
}

// What follows `coalcheck: accept`, if `text` starts with exactly these words.
std::optional<std::string_view> after_marker(std::string_view text) {
  if (!text.starts_with("coalcheck:")) return std::nullopt;
  text = trim(text.substr(kTool.size() + 1));
  if (!text.starts_with(kVerb)) return std::nullopt;
  text.remove_prefix(kVerb.size());
  const bool ends_word = text.empty() || std::string_view(" \t:,(").find(text[0]) != std::string_view::npos ||
                         text.starts_with("- ") || text.starts_with("--");
  return ends_word ? std::optional(without_leading(text, " \t:,-")) : std::nullopt;
}

class Reader {
 public:
  explicit Reader(const CommentedSource& source) : source_(source), comments_(source.comments) {}

  std::optional<AcceptComments::Comment> read(size_t index) const {
    const std::string_view words = words_of(comments_[index]);
    const size_t marker = find_marker(words);
    if (marker == std::string_view::npos) return std::nullopt;
    AcceptComments::Comment comment{.line = comments_[index].line, .covered_line = covered_line(index)};
    const auto reason = after_marker(words.substr(marker));
    if (marker != 0 && !follows_other_pragma(index, trim(words.substr(0, marker)))) {
      comment.fault = "stands after other text or in commented-out code";
      comment.is_mention = true;
    } else if (!reason) {
      comment.fault = "is not spelled 'coalcheck: accept REASON'";
    } else {
      comment.reason = *reason;
      read_rest(index, comment);
    }
    return comment;
  }

 private:
  // As in `x = y  # noqa: E501  # coalcheck: accept …`.
  bool follows_other_pragma(size_t index, std::string_view before) const {
    return source_.lines[comments_[index].line].has_code &&
           (before.ends_with('#') || before.ends_with("//")) &&
           before.find_first_of("=;{") == std::string_view::npos;
  }

  uint32_t covered_line(size_t index) const {
    const auto own_lines =
        std::ranges::equal_range(comments_, comments_[index].comment, {}, &CommentLine::comment);
    uint32_t line = own_lines.front().line;
    while (!source_.lines[line].has_code && source_.lines[line].has_comment) ++line;
    return source_.lines[line].has_code ? line : 0;
  }

  bool continues(size_t index) const {
    const CommentLine& previous = comments_[index - 1];
    const CommentLine& next = comments_[index];
    return next.comment == previous.comment ||
           (next.line == previous.line + 1 && next.column == previous.column &&
            !source_.lines[next.line].has_code);
  }

  void read_rest(size_t index, AcceptComments::Comment& comment) const {
    bool in_reason = true;
    for (size_t next = index + 1; next < comments_.size(); ++next) {
      const std::string_view words = words_of(comments_[next]);
      const bool is_between = comments_[next].line < comment.covered_line;
      in_reason =
          in_reason && continues(next) && !words.empty() && find_marker(words) == std::string_view::npos;
      if (looks_like_code(words)) {
        if (is_between) comment.fault = "stands above commented-out code";
        break;
      }
      if (!in_reason && !is_between) break;
      if (in_reason && comment.reason.size() < kMaxReasonBytes) {
        comment.reason += (comment.reason.empty() ? "" : " ") + std::string(words);
      }
    }
    comment.reason.erase(comment.reason.find_last_not_of(" \t*") + 1);
    if (std::ranges::none_of(comment.reason, in_word)) comment.fault = "gives no reason";
    if (comment.covered_line == 0) comment.fault = "has no code on its line or directly below";
  }

  const CommentedSource& source_;
  const std::vector<CommentLine>& comments_;
};

}  // namespace

AcceptComments::AcceptComments(std::string file, std::string_view text) : file_(std::move(file)) {
  if (lower_case(text).find(kTool) == std::string::npos) return;
  const CommentedSource source(file_, text);
  const Reader reader(source);
  for (size_t index = 0; index < source.comments.size(); ++index) {
    if (auto comment = reader.read(index)) comments_.push_back(std::move(*comment));
  }
  function_of_line_.reserve(source.lines.size());
  for (const CommentedSource::Line& line : source.lines) function_of_line_.push_back(line.function);
}

std::optional<std::string> AcceptComments::reason_for(uint32_t line) const {
  // The last is the nearest: one on the line itself goes before one above.
  const auto found = std::find_if(comments_.rbegin(), comments_.rend(), [&](const Comment& comment) {
    return comment.covered_line == line && comment.fault.empty();
  });
  return found == comments_.rend() ? std::nullopt : std::optional(found->reason);
}

std::vector<std::string> AcceptComments::notes(const std::set<uint32_t>& lines_with_accesses) const {
  std::set<uint32_t> functions_that_ran;
  for (const uint32_t line : lines_with_accesses) {
    if (line < function_of_line_.size()) functions_that_ran.insert(function_of_line_[line]);
  }
  std::vector<std::string> notes;
  for (const Comment& comment : comments_) {
    const bool covers_access = lines_with_accesses.contains(comment.covered_line);
    std::string fault = comment.fault;
    if (comment.is_mention && (!covers_access || reason_for(comment.covered_line))) continue;
    if (fault.empty() && !covers_access &&
        functions_that_ran.contains(function_of_line_[comment.covered_line])) {
      fault = fmt::format("covers line {}, where no access was counted", comment.covered_line);
    }
    if (fault.empty()) continue;
    notes.push_back(fmt::format("The 'coalcheck: accept' comment at {}:{} {}, so it accepts nothing.", file_,
                                comment.line, fault));
  }
  return notes;
}

}  // namespace coalcheck
