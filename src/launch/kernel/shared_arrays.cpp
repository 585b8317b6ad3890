#include "launch/kernel/shared_arrays.h"

#include <algorithm>
#include <cctype>
#include <span>

#include "launch/syntax/expression.h"
#include "support/error.h"
#include "support/text.h"

namespace coalcheck::launch {
namespace {

bool in_word(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }

// The words of a declaration's type, without its qualifiers and attributes.
std::string type_in(std::string_view words) {
  std::string type;
  for (std::string_view word : split(words, ' ')) {
    word = trim(word);
    const bool is_qualifier = word == "extern" || word == "static" || word == "volatile" ||
                              word == "__shared__" || word.find_first_of("()") != std::string_view::npos;
    if (!word.empty() && !is_qualifier) type += (type.empty() ? "" : " ") + std::string(word);
  }
  return type;
}

// `line` declares it as in `__shared__ float other[4], name[TILE][32];`.
std::optional<Declaration> array_in(std::string_view line, const std::string& name) {
  line = line.substr(0, line.find("//"));
  const size_t keyword = line.find("__shared__");
  size_t at = line.find(name + '[', keyword);
  while (at != std::string_view::npos && in_word(line[at - 1])) at = line.find(name + '[', at + 1);
  if (at == std::string_view::npos) return std::nullopt;
  const size_t start = line.find_last_of(";{", at) + 1;
  const std::string_view head = line.substr(start, line.find('[', start) - start);
  if (head.find("__shared__") == std::string_view::npos || head.find('*') != std::string_view::npos) {
    return std::nullopt;
  }
  const std::string type = type_in(head.substr(0, head.find_last_of(" \t")));
  const std::optional<ElementType> element = find_element_type(type);
  Declaration declaration = element ? declaration_of(*element) : Declaration{};
  declaration.type = type;
  for (std::string_view rest = line.substr(at + name.size()); rest.starts_with('[');) {
    const size_t close = rest.find(']');
    if (close == std::string_view::npos) return std::nullopt;
    declaration.extents.emplace_back(trim(rest.substr(1, close - 1)));
    rest = trim(rest.substr(close + 1));
  }
  return declaration;
}

// The value of an extent, with the names that `#define NAME …` or `const int NAME = …;` give above it.
std::optional<int64_t> value_of(const std::string& extent, std::span<const std::string_view> above) {
  Variables known;
  const auto evaluate = [&](std::string_view text) -> std::optional<int64_t> {
    try {
      const Tokens tokens(std::string(text), "");
      return evaluate_integer(tokens, {0, tokens.size()}, known, 0, 1 << 20);
    } catch (const BadInput&) {
      return std::nullopt;
    }
  };
  if (const auto plain = evaluate(extent)) return plain;
  for (std::string_view line : above) {
    line = trim(line.substr(0, std::min(line.find("//"), line.find("/*"))));
    const bool is_macro = line.starts_with("#define");
    if (is_macro) line = trim(line.substr(std::string_view("#define").size()));
    const size_t end = is_macro                                       ? line.find_first_of(" \t")
                       : line.find("const") != std::string_view::npos ? line.find('=')
                                                                      : std::string_view::npos;
    if (end == std::string_view::npos) continue;
    const std::string_view head = trim(line.substr(0, end));
    if (const auto value = evaluate(line.substr(end + 1, line.find(';') - end - 1))) {
      known[std::string(head.substr(head.find_last_of(" \t") + 1))] = *value;
    }
  }
  return evaluate(extent);
}

// Text can mislead, as under #if, so its figures count only if they multiply to the size that the compiler
// gave the array. That size may include up to 15 B of padding, and is zero where a trace doesn't know it.
void measure_rows(Declaration& declaration, uint64_t size_bytes, std::span<const std::string_view> above) {
  const bool size_known = size_bytes != 0;
  if (!size_known) size_bytes = declaration.element_bytes != 0 ? kStaticSharedBytes : 0;
  uint64_t elements = 1;
  uint64_t last = 0;
  for (const std::string& extent : declaration.extents) {
    last = value_of(extent, above).value_or(0);
    elements = std::min(elements * last, size_bytes + 1);
  }
  if (elements == 0) return;
  const uint64_t each = declaration.element_bytes != 0 ? declaration.element_bytes : size_bytes / elements;
  if (each == 0 || each * elements > size_bytes || (size_known && size_bytes - each * elements >= 16)) return;
  declaration.element_bytes = each;
  if (declaration.extents.size() > 1) declaration.row_bytes = each * last;
}

}  // namespace

Declaration declaration_of(const ElementType& element) {
  using Kind = Declaration::Kind;
  return {element.size_bytes == element.scalar.bytes() ? Kind::number : Kind::vector, element.spelling,
          element.size_bytes};
}

// The nearest declaration above a frame of the access is the one in scope.
Declaration shared_declaration(const MeasuredAccess& access, const SourceFiles& files) {
  std::vector<SourceLine> frames = access.callers;
  frames.insert(frames.begin(), access.source);
  // A helper's array parameter may share its name with an unrelated array above it, so callers go first.
  for (auto frame = frames.rbegin(); frame != frames.rend(); ++frame) {
    const std::vector<std::string_view> lines = split(files.text(frame->file), '\n');
    for (size_t line = std::min<size_t>(frame->line, lines.size()); line-- > 0;) {
      if (auto declaration = array_in(lines[line], access.buffer)) {
        measure_rows(*declaration, access.buffer_bytes, std::span(lines).first(line));
        return *declaration;
      }
      if (lines[line].find("__global__") != std::string_view::npos && frames.size() > 1 &&
          frame + 1 != frames.rend()) {
        break;
      }
    }
  }
  return {};
}

}  // namespace coalcheck::launch
