#include "mend/edits.h"

#include <algorithm>
#include <ranges>
#include <regex>

#include "support/files.h"
#include "support/text.h"

namespace coalcheck::mend {
namespace {

using syntax::Kind;
constexpr const char* kSpace = " \t\r\n";

size_t line_start(const std::string& text, size_t offset) {
  return offset == 0 ? 0 : text.rfind('\n', offset - 1) + 1;
}

std::string margin_at(const Span& span) {
  const std::string& text = span.file->text;
  const size_t start = line_start(text, span.begin);
  return text.substr(start, std::min(text.find_first_not_of(" \t", start), span.begin) - start);
}

// The commonest step from a line that opens a block to the next.
std::string indentation_of(const syntax::File& file) {
  std::map<std::string_view, int> votes = {{"  ", 0}};
  std::optional<size_t> opened;
  for (const std::string_view line : split(file.text, '\n')) {
    const size_t margin = line.find_first_not_of(kSpace);
    if (margin == std::string_view::npos) continue;
    if (opened && margin > *opened) ++votes[line.substr(*opened, margin - *opened)];
    opened = trim(line).ends_with('{') ? std::optional(margin) : std::nullopt;
  }
  return std::string(
      std::ranges::max_element(votes, {}, [](const auto& vote) { return vote.second; })->first);
}

std::string in_style(const Span& span, const std::string& code) {
  const size_t line_end = span.file->text.find('\n', span.begin);
  const bool is_crlf = line_end != std::string::npos && line_end > 0 && span.file->text[line_end - 1] == '\r';
  const std::string margin = margin_at(span);
  const std::string level = indentation_of(*span.file);
  const std::vector<std::string_view> lines = split(code, '\n');
  std::string text;
  for (const std::string_view& line : lines) {
    const size_t tabs = std::min(line.find_first_not_of('\t'), line.size());
    const bool is_first = &line == lines.data();
    if (!is_first) text += is_crlf ? "\r\n" : "\n";
    if (!is_first && (tabs < line.size() || &line == &lines.back())) text += margin;
    for (size_t tab = 0; tab < tabs && tabs < line.size(); ++tab) text += level;
    text += line.substr(tabs);
  }
  return text;
}

bool overlap(const Span& a, const Span& b) { return a.file == b.file && a.begin < b.end && b.begin < a.end; }

bool is_installed(const std::string& path) {
  static const std::regex kFolders(
      R"(^/usr/(local/)?(include|lib|share)/|/(site|dist)-packages/|/_deps/|/\.conan2?/|/vcpkg_installed/)");
  return std::regex_search(path, kFolders);
}

std::string place_of_span(const Span& span) {
  return fmt::format("{}:{}", display_path(span.file->path), syntax::line_of(span));
}

}  // namespace

std::string place_of(const Node& node) {
  return node.span.file != nullptr ? place_of_span(node.span)
         : node.parent != nullptr  ? place_of(*node.parent)
                                   : node.name;
}

void refuse_macro(const Node& node) {
  Unfit reason("a macro writes the code at {}", place_of(node));
  reason.macro = node.span;
  throw reason;  // NOLINT(misc-throw-by-value-catch-by-reference)
}

Span span_of(const Node& node) {
  if (!node.is_spelled) refuse_macro(node);
  return node.span;
}

Span statement_span(const Node& statement) {
  Span span = span_of(statement);
  const std::string& text = span.file->text;
  span.begin = statement.pragma.value_or(span.begin);
  const size_t next = text.find_first_not_of(kSpace, span.end);
  if (text[span.end - 1] != ';' && next != std::string::npos && text[next] == ';') span.end = next + 1;
  return span;
}

Span statement_span(const Node& first, const Node& last) {
  return {first.span.file, statement_span(first).begin, statement_span(last).end};
}

Span inside_of(const Node& statement) {
  if (!statement.is(Kind::block) || statement.children.empty()) return statement_span(statement);
  const Span span = span_of(statement);
  const std::string& text = span.file->text;
  if (text[span.begin] != '{') refuse_macro(statement);
  return {span.file, text.find_first_not_of(kSpace, span.begin + 1),
          text.find_last_not_of(kSpace, span.end - 2) + 1};
}

std::string indented(const std::string& code) { return '\t' + replace_all(code, "\n", "\n\t"); }

void Edits::replace(const Span& span, const std::string& code) {
  if (is_installed(span.file->path)) throw Unfit("{} belongs to an installed package", span.file->path);
  const std::string text = in_style(span, code);
  for (const auto& [other, its_text] : edits_) {
    if (overlap(other, span) && (other != span || its_text != text)) {
      throw Unfit("the code at {} would need two changes", place_of_span(span));
    }
  }
  std::string& entry = edits_[span];
  if (span.begin != span.end) entry.clear();
  if (entry.find(text) == std::string::npos) entry += text;
}

void Edits::replace_statement(const Node& statement, const std::string& code) {
  const Node& outer = syntax::dressed(statement);
  const bool needs_braces = !outer.parent->is(Kind::block);
  replace(statement_span(outer), needs_braces ? "{\n" + indented(code) + "\n}" : code);
}

void Edits::prepend(const Node& function, const std::string& code) {
  Span start = inside_of(*syntax::body_of(function));
  const std::string& text = start.file->text;
  // A #pragma may stand in the first column, and the first statement on the line of the brace.
  const bool starts_line = text.find_first_not_of(" \t", line_start(text, start.begin)) == start.begin;
  start.end = start.begin;
  replace(start, starts_line && !margin_at(start).empty()
                     ? code + '\n'
                     : (starts_line ? "" : "\n") + indented(code) + '\n');
}

void Edits::put_above(const Node& function, const std::string& code) {
  const std::string& text = function.span.file->text;
  size_t start = line_start(text, function.span.begin);
  while (start > 0) {
    const size_t above = line_start(text, start - 1);
    const std::string_view line = trim(std::string_view(text).substr(above, start - above));
    const bool is_comment = line.starts_with("//") || line.ends_with("*/");
    if (!is_comment &&
        (line.empty() || line.starts_with('#') || line.find_first_of(";{}") != std::string_view::npos)) {
      break;
    }
    start = line.ends_with("*/") ? line_start(text, text.rfind("/*", start)) : above;
  }
  if (start == 0 && text.starts_with("\xEF\xBB\xBF")) start = 3;
  replace({function.span.file, start, start}, code + "\n\n");
}

bool Edits::join(const Edits& other, const Span& shared) {
  const auto agrees = [&](const Edits& a, const Edits& b) {
    return std::ranges::all_of(a.edits_, [&](const auto& edit) {
      const auto same = b.edits_.find(edit.first);
      if (same != b.edits_.end()) return same->second == edit.second;
      return !shared.contains(edit.first) && std::ranges::none_of(b.edits_, [&](const auto& each) {
        return overlap(each.first, edit.first);
      });
    });
  };
  if (!agrees(*this, other) || !agrees(other, *this)) return false;
  edits_.insert(other.edits_.begin(), other.edits_.end());
  return true;
}

std::string Edits::take(const Span& span) {
  std::string text;
  size_t copied = span.begin;
  std::erase_if(edits_, [&](const auto& edit) {
    if (!span.contains(edit.first)) return false;
    text += span.file->text.substr(copied, edit.first.begin - copied) + edit.second;
    copied = edit.first.end;
    return true;
  });
  text = replace_all(text + span.file->text.substr(copied, span.end - copied), "\r\n", "\n");
  // The margin is that of the first line that is no directive.
  Span first = span;
  while (span.file->text[first.begin] == '#') {
    first.begin = span.file->text.find_first_not_of(kSpace, span.file->text.find('\n', first.begin));
  }
  const std::string margin = margin_at(first);
  return margin.empty() ? text : replace_all(text, '\n' + margin, "\n");
}

std::map<std::string, std::string> Edits::texts() const {
  std::map<std::string, std::string> texts;
  for (const auto& [span, text] : edits_ | std::views::reverse) {
    texts.try_emplace(span.file->path, span.file->text)
        .first->second.replace(span.begin, span.end - span.begin, text);
  }
  return texts;
}

std::vector<std::string> Edits::places() const {
  constexpr uint32_t kLinesOfStretch = 6;
  std::vector<std::string> places;
  Span last;
  for (const auto& [span, text] : edits_) {
    if (span.file != last.file || syntax::line_of(span) > syntax::line_of(last) + kLinesOfStretch) {
      places.push_back(place_of_span(span));
    }
    last = {span.file, span.end, span.end};
  }
  return places;
}

}  // namespace coalcheck::mend
