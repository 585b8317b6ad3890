#include <bit>
#include <cstring>

#include "ptx/parser.h"
#include "support/error.h"
#include "support/text.h"

namespace coalcheck::ptx {
namespace {

constexpr uint64_t kMaxVariableBytes = uint64_t{1} << 36;
constexpr uint64_t kMaxParameterBytes = 1 << 16;
constexpr uint64_t kMaxInitialBytes = 256 << 20;

uint64_t bits_as(const Operand& literal, Type type) {
  if (literal.kind == Operand::Kind::real && type == kF32) {
    return std::bit_cast<uint32_t>(static_cast<float>(std::bit_cast<double>(literal.value)));
  }
  return literal.value;
}

}  // namespace

bool Parser::at_variable() const {
  return lexer_.at(Token::Kind::directive) && parse_space(lexer_.peek().text.substr(1));
}

// Leaves the size of one element in `size_bytes`.
Variable Parser::parse_variable_type() {
  Variable variable{.space = *parse_space(lexer_.take().text.substr(1))};
  std::optional<Type> type;
  uint32_t vector_size = 1;
  while (lexer_.at(Token::Kind::directive)) {
    const Token token = lexer_.take();
    const std::string_view name = token.text.substr(1);
    if (name == "align") {
      const auto alignment = static_cast<uint32_t>(lexer_.count(1 << 16));
      if (!std::has_single_bit(alignment)) lexer_.fail(token, "an alignment is a power of two");
      if (!variable.is_pointer) variable.alignment_bytes = alignment;  // After .ptr, it is the target's.
    } else if (name == "attribute") {
      lexer_.take();
      variable.is_managed = lexer_.peek().text == ".managed";
      lexer_.skip_past(")");
    } else if (name == "ptr") {
      variable.is_pointer = true;
    } else if (name == "v2" || name == "v4") {
      vector_size = name[1] - '0';
    } else if (name == "texref" || name == "surfref" || name == "samplerref") {
      type = kU64;
    } else if (!parse_space(name)) {
      type = parse_type(name);
      if (!type) lexer_.fail(token, "this is not a type");
    }
  }
  if (!type) lexer_.fail(lexer_.peek(), "expected a type");
  variable.type = *type;
  variable.size_bytes = uint64_t{type->bytes()} * vector_size;
  variable.alignment_bytes = std::max<uint32_t>(variable.alignment_bytes, variable.size_bytes);
  return variable;
}

uint32_t Parser::parse_declarator(Variable variable, size_t begin) {
  const Token name = lexer_.expect(Token::Kind::word, "a name");
  variable.name = name.text;
  const uint64_t limit = variable.space == StateSpace::parameter ? kMaxParameterBytes : kMaxVariableBytes;
  std::vector<uint64_t> extents_bytes = {variable.size_bytes};  // Of the whole, of one row, and so on.
  while (lexer_.accept("[")) {
    if (extents_bytes.size() > kMaxNesting) lexer_.fail(name, "this array has too many dimensions");
    const uint64_t length = lexer_.peek().text == "]"
                                ? 0
                                : lexer_.count(limit / std::max(extents_bytes[0], extents_bytes.back()));
    const uint64_t element_bytes = extents_bytes.back();
    for (uint64_t& extent : extents_bytes) extent *= length;
    extents_bytes.push_back(element_bytes);
    lexer_.expect("]");
  }
  variable.size_bytes = extents_bytes[0];
  if (variable.space != StateSpace::parameter && lexer_.accept("=")) {
    parse_initializer(variable, extents_bytes, 0);
    initial_bytes_ += variable.initial.size();
    if (variable.size_bytes == 0) variable.size_bytes = variable.initial.size();
    if (variable.initial.size() > variable.size_bytes) lexer_.fail(name, "this initializer is too long");
  }
  variable.text = {begin, lexer_.end_of_last()};
  const auto index = static_cast<uint32_t>(module_.variables.size());
  module_.variables.push_back(std::move(variable));
  scopes_.declare(name.text, {.kind = Operand::Kind::variable, .index = index});
  return index;
}

std::vector<uint32_t> Parser::parse_variables(size_t begin, bool external) {
  Variable variable = parse_variable_type();
  variable.external = external;
  std::vector<uint32_t> indices;
  do {
    indices.push_back(parse_declarator(variable, begin));
  } while (lexer_.accept(","));
  lexer_.expect(";");
  return indices;
}

void Parser::parse_initializer(Variable& variable, const std::vector<uint64_t>& extents, size_t depth) {
  const Token first = lexer_.peek();
  if (!lexer_.accept("{")) return parse_initial_value(variable);
  if (depth >= extents.size()) lexer_.fail(first, "these braces are nested deeper than the array");
  const uint64_t row_end = variable.initial.size() + (depth > 0 ? extents[depth] : 0);
  if (initial_bytes_ + row_end > kMaxInitialBytes) {
    lexer_.fail(first, fmt::format("initializers hold more than {}", format_bytes(kMaxInitialBytes)));
  }
  do {
    parse_initializer(variable, extents, depth + 1);
  } while (lexer_.accept(","));
  lexer_.expect("}");
  variable.initial.resize(std::max<uint64_t>(variable.initial.size(), row_end));
}

// A number, an address, or one byte of an address: 0xFF00(name).
void Parser::parse_initial_value(Variable& variable) {
  const uint64_t offset = variable.initial.size();
  variable.initial.resize(offset + variable.type.bytes());
  uint32_t open_brackets = 0;
  bool starts_pointer = true;
  if (!lexer_.at(Token::Kind::word)) {
    const uint64_t bits = bits_as(lexer_.number(), variable.type);
    if (!lexer_.accept("(")) {
      std::memcpy(&variable.initial[offset], &bits, std::min<size_t>(variable.type.bytes(), sizeof bits));
      return;
    }
    ++open_brackets;
    starts_pointer = bits == 0xff;
  }
  if (lexer_.accept("generic")) {
    lexer_.expect("(");
    ++open_brackets;
  }
  Function none;
  Operand target = parse_name(none);
  for (; open_brackets > 0; --open_brackets) {
    lexer_.expect(")");
    target.value = static_cast<int64_t>(static_cast<uint64_t>(target.value) + parse_displacement());
  }
  if (starts_pointer) variable.pointers.push_back({offset, target});
}

void Parser::parse_registers() {
  const Token token = lexer_.expect(Token::Kind::directive, "a type");
  const std::optional<Type> type = parse_type(token.text.substr(1));
  if (!type) lexer_.fail(token, "registers of this type are not supported");
  do {
    const std::string_view name = lexer_.expect(Token::Kind::word, "a name").text;
    std::optional<uint64_t> count;
    if (lexer_.accept("<")) {
      count = lexer_.count(UINT32_MAX);
      lexer_.expect(">");
    }
    scopes_.declare_registers(name, count, *type);
  } while (lexer_.accept(","));
  lexer_.expect(";");
}

}  // namespace coalcheck::ptx
