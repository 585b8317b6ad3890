#include "source/comments.h"

#include <algorithm>
#include <cctype>

#include "support/files.h"
#include "support/text.h"

namespace coalcheck {
namespace {

bool in_identifier(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }

class Scanner {
 public:
  Scanner(std::string_view text, bool is_python, CommentedSource& source)
      : text_(text), is_python_(is_python), source_(source) {}

  void run() {
    source_.lines.resize(2);
    while (at_ < text_.size()) {
      const std::string_view rest = text_.substr(at_);
      if (std::isspace(static_cast<unsigned char>(rest[0])) != 0) {
        advance(1, nullptr);
      } else if (rest.starts_with(is_python_ ? "#" : "//")) {
        take_comment(is_python_ ? 1 : 2, line_comment_length(rest), 0);
      } else if (!is_python_ && rest.starts_with("/*")) {
        const size_t close = rest.find("*/", 2);
        take_comment(2, std::min(close, rest.size()), close == std::string_view::npos ? 0 : 2);
      } else {
        const std::string_view token = rest.substr(0, token_length(rest));
        follow_functions(token);
        advance(token.size(), &CommentedSource::Line::has_code);
      }
    }
    source_.lines.emplace_back();
  }

 private:
  // Sets `mark` for each line that the next `length` characters touch.
  void advance(size_t length, bool CommentedSource::Line::*mark) {
    for (const size_t end = at_ + length; at_ < end; ++at_) {
      if (mark != nullptr) source_.lines.back().*mark = true;
      if (text_[at_] != '\n') continue;
      source_.lines.push_back({.function = function_});
      line_start_ = at_ + 1;
    }
  }

  // In C++, a backslash at the end of a line carries the comment on to the next.
  size_t line_comment_length(std::string_view rest) const {
    size_t end = rest.find('\n');
    while (!is_python_ && end != std::string_view::npos && rest[end - 1] == '\\') {
      end = rest.find('\n', end + 1);
    }
    return std::min(end, rest.size());
  }

  void take_comment(size_t opener_length, size_t text_end, size_t closer_length) {
    auto line = static_cast<uint32_t>(source_.lines.size() - 1);
    const auto column = static_cast<uint32_t>(at_ - line_start_);
    std::string_view inside = text_.substr(at_ + opener_length, text_end - opener_length);
    inside.remove_prefix(std::min(inside.find_first_not_of("/!<#"), inside.size()));  // As in /// and //!<.
    for (const std::string_view piece : split(inside, '\n')) {
      source_.comments.push_back({line++, column, comment_count_, piece});
    }
    ++comment_count_;
    advance(text_end + closer_length, &CommentedSource::Line::has_comment);
  }

  size_t token_length(std::string_view rest) const {
    if (rest[0] == '"' || rest[0] == '\'') return string_length(rest);
    if (!in_identifier(rest[0])) return 1;
    // The apostrophe in 1'000 opens no literal.
    const bool is_number = !is_python_ && std::isdigit(static_cast<unsigned char>(rest[0])) != 0;
    size_t length = 1;
    while (length < rest.size() && (in_identifier(rest[length]) || (is_number && rest[length] == '\''))) {
      ++length;
    }
    const bool is_raw =
        !is_python_ && length <= 3 && rest[length - 1] == 'R' && rest.substr(length, 1) == "\"";
    return is_raw ? length + raw_string_length(rest.substr(length)) : length;
  }

  // A quote that isn't closed, as in `#error don't`, ends with its line.
  size_t string_length(std::string_view rest) const {
    const bool is_triple = is_python_ && rest.starts_with(std::string(3, rest[0]));
    const std::string_view quote = rest.substr(0, is_triple ? 3 : 1);
    for (size_t length = quote.size(); length < rest.size(); length += rest[length] == '\\' ? 2 : 1) {
      if (rest.substr(length).starts_with(quote)) return length + quote.size();
      if (rest[length] == '\n' && !is_triple) return length;
    }
    return rest.size();
  }

  // `rest` starts at the quote of R"delimiter(…)delimiter".
  static size_t raw_string_length(std::string_view rest) {
    constexpr size_t kLongestDelimiter = 16;
    const size_t open = rest.substr(0, kLongestDelimiter + 2).find('(');
    if (open == std::string_view::npos) return 0;
    const std::string closer = ')' + std::string(rest.substr(1, open - 1)) + '"';
    const size_t close = rest.find(closer, open);
    return close == std::string_view::npos ? rest.size() : close + closer.size();
  }

  // In C++, a brace opens a function if its declaration has a parameter list. Other braces, such as those of
  // a namespace or a class, are looked into.
  void follow_functions(std::string_view token) {
    if (is_python_) {
      if (token == "def") source_.lines.back().function = ++function_;
      return;
    }
    if (token == "{" && (body_depth_ > 0 || has_parameters_)) ++body_depth_;
    if (token == "}" && body_depth_ == 1) ++function_;
    if (token == "}" && body_depth_ > 0) --body_depth_;
    if (token == ")") has_parameters_ = true;
    if (token == ";" || token == "{" || token == "}" || token == "namespace") has_parameters_ = false;
  }

  std::string_view text_;
  bool is_python_;
  CommentedSource& source_;
  size_t at_ = 0;
  size_t line_start_ = 0;
  uint32_t comment_count_ = 0;
  uint32_t function_ = 0;
  uint32_t body_depth_ = 0;
  bool has_parameters_ = false;
};

}  // namespace

CommentedSource::CommentedSource(const std::string& file, std::string_view text) {
  const std::string extension = extension_of(file);
  // Julia's comments and strings are close enough to Python's.
  const bool is_python = extension.starts_with(".py") || extension == ".jl" || text.starts_with("#!");
  Scanner(text, is_python, *this).run();
}

}  // namespace coalcheck
