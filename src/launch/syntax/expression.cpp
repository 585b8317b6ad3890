#include "launch/syntax/expression.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "launch/element_types.h"
#include "support/counts.h"
#include "support/error.h"
#include "support/text.h"

namespace coalcheck::launch {
namespace {

// From the loosest. Zero for what isn't a binary operator.
int precedence(std::string_view symbol) {
  constexpr std::array kLevels = {" || ",    " && ",        " | ",     " ^ ",   " & ",
                                  " == != ", " < <= > >= ", " << >> ", " + - ", " * / % "};
  const std::string padded = ' ' + std::string(symbol) + ' ';
  const auto* const level = std::ranges::find_if(
      kLevels, [&](std::string_view names) { return names.find(padded) != std::string_view::npos; });
  return level == kLevels.end() ? 0 : static_cast<int>(level - kLevels.begin()) + 1;
}

template <class T>
std::optional<int64_t> compare(std::string_view op, T a, T b) {
  if (op == "||") return a != 0 || b != 0;
  if (op == "&&") return a != 0 && b != 0;
  if (op == "==" || op == "!=") return (a == b) == (op == "==");
  if (op == "<" || op == ">=") return (a < b) == (op == "<");
  if (op == ">" || op == "<=") return (a > b) == (op == ">");
  return std::nullopt;
}

// Nothing if it overflows or divides by zero.
std::optional<int64_t> apply(std::string_view op, int64_t a, int64_t b) {
  if (const auto truth = compare(op, a, b)) return truth;
  if (op == "&" || op == "|" || op == "^") return op == "&" ? a & b : op == "|" ? a | b : a ^ b;
  if (op == "/" || op == "%") {
    return b == 0 || (b == -1 && a == INT64_MIN) ? std::nullopt : std::optional(op == "/" ? a / b : a % b);
  }
  if ((op == "<<" || op == ">>") && (b < 0 || b > 62)) return std::nullopt;
  if (op == ">>") return a >> b;
  int64_t result = 0;
  const bool overflows = op == "+"   ? __builtin_add_overflow(a, b, &result)
                         : op == "-" ? __builtin_sub_overflow(a, b, &result)
                                     : __builtin_mul_overflow(a, op == "<<" ? int64_t{1} << b : b, &result);
  return overflows ? std::nullopt : std::optional(result);
}

std::optional<Number> parse_literal(std::string text) {
  std::erase(text, '\'');
  const bool hex = text.starts_with("0x") || text.starts_with("0X");
  if (!hex && text.find_first_of(".eE") != std::string::npos) {
    return parse_number<double>(std::string_view(text).substr(0, text.find_last_not_of("fF") + 1));
  }
  const std::string_view digits = std::string_view(text).substr(0, text.find_last_not_of("uUlL") + 1);
  return hex ? parse_number<int64_t>(digits.substr(2), 16)
             : parse_number<int64_t>(digits, text[0] == '0' ? 8 : 10);
}

bool has_plain_real(const Tokens& tokens, Range range) {
  for (size_t index = range.begin; index < range.end; ++index) {
    const Token& token = tokens[index];
    const bool is_real =
        token.kind == Token::Kind::number && parse_literal(token.text).value_or(0.0).index() == 1;
    if (is_real && !parse_count(token.text)) return true;
  }
  return false;
}

class Evaluator {
 public:
  Evaluator(const Tokens& tokens, Range range, const Variables& variables)
      : tokens_(tokens), next_(range.begin), end_(range.end), variables_(variables) {}

  Number whole() {
    const Number value = conditional();
    if (next_ != end_) tokens_.fail(next_, "expected an operator");
    return value;
  }

 private:
  bool accept(std::string_view text) {
    const bool is_next = next_ < end_ && tokens_.is(next_, text);
    if (is_next) ++next_;
    return is_next;
  }

  void descend() {
    if (++depth_ > 4 * kMaxExpressionNesting) tokens_.fail(next_, "this is nested too deeply");
  }

  // As in C, an operand that isn't needed must be well formed, but may divide by zero or overflow.
  Number operand(bool needed, auto parse) {
    const bool outer = std::exchange(needed_, needed_ && needed);
    const Number value = parse();
    needed_ = outer;
    return value;
  }

  Number undefined(size_t at, std::string_view reason) const {
    if (needed_) tokens_.fail(at, reason);
    return int64_t{0};
  }

  Number conditional() {
    const Number condition = binary(1);
    if (!accept("?")) return condition;
    descend();
    const bool holds = as_real(condition) != 0;
    const Number if_true = operand(holds, [&] { return conditional(); });
    if (!accept(":")) tokens_.fail(next_, "expected ':'");
    const Number if_false = operand(!holds, [&] { return conditional(); });
    return holds ? if_true : if_false;
  }

  Number binary(int least_precedence) {
    Number left = unary();
    while (next_ < end_ && precedence(tokens_[next_].text) >= least_precedence) {
      const size_t at = next_++;
      const std::string& op = tokens_[at].text;
      const bool decided = op == (as_real(left) != 0 ? "||" : "&&");
      left = combine(at, op, left, operand(!decided, [&] { return binary(precedence(op) + 1); }));
    }
    return left;
  }

  Number combine(size_t at, std::string_view op, Number left, Number right) const {
    if (left.index() == 0 && right.index() == 0) {
      if (const auto result = apply(op, std::get<0>(left), std::get<0>(right))) return *result;
      return undefined(at, op == "/" || op == "%" ? "this divides by zero" : "this overflows 64 bits");
    }
    const double a = as_real(left);
    const double b = as_real(right);
    if (const auto truth = compare(op, a, b)) return *truth;
    if (op != "+" && op != "-" && op != "*" && op != "/") {
      tokens_.fail(at, "this operator needs whole numbers");
    }
    return op == "+" ? a + b : op == "-" ? a - b : op == "*" ? a * b : a / b;
  }

  Number unary() {
    const size_t at = next_;
    const bool is_prefix = accept("-") || accept("+") || accept("!") || accept("~");
    if (!is_prefix) return primary();
    descend();
    const Number value = unary();
    --depth_;
    if (tokens_.is(at, "~")) return combine(at, "^", int64_t{-1}, value);
    return combine(at, tokens_.is(at, "!") ? "==" : tokens_[at].text, int64_t{0}, value);
  }

  Range take_brackets() {
    const Range inside{next_ + 1, tokens_.closer(next_)};
    if (inside.end >= end_) tokens_.fail(next_, "this bracket is never closed");
    next_ = inside.end + 1;
    return inside;
  }

  Number inner(Range range) const {
    Evaluator evaluator(tokens_, range, variables_);
    evaluator.depth_ = depth_;
    evaluator.needed_ = needed_;
    evaluator.descend();
    return evaluator.whole();
  }

  Number cast(size_t at, const ElementType& type, Number value) const {
    if (type.scalar.is_float()) return as_real(value);
    if (value.index() == 1 && !(std::abs(as_real(value)) < 0x1p63)) {
      return undefined(at, "this overflows 64 bits");
    }
    return std::visit([](auto held) { return static_cast<int64_t>(held); }, value);
  }

  Number call(size_t at, const std::string& name) {
    const Range inside = take_brackets();
    if (name == "sizeof") {
      if (const auto type = find_element_type(tokens_.text(inside))) return int64_t{type->size_bytes};
      tokens_.fail(inside.begin, "this type is unknown");
    }
    if (const auto type = find_element_type(name)) return cast(at, *type, inner(inside));
    if (name != "min" && name != "max" && name != "ceil_div") {
      tokens_.fail(at, "unknown function. " + suggest(name, {"min", "max", "ceil_div", "sizeof"}));
    }
    const std::vector<Range> arguments = tokens_.split(inside);
    if (arguments.size() != 2) tokens_.fail(at, "this takes two arguments");
    const Number a = inner(arguments[0]);
    const Number b = inner(arguments[1]);
    if (name == "ceil_div") return combine(at, "/", combine(at, "+", a, combine(at, "-", b, int64_t{1})), b);
    return (as_real(combine(at, "<", a, b)) != 0) == (name == "min") ? a : b;
  }

  Number primary() {
    const size_t at = next_;
    const Token& token = tokens_[at];
    if (at < end_ && token.text == "(") {
      const Range inside = take_brackets();
      const auto type =
          variables_.contains(tokens_.text(inside)) ? std::nullopt : find_element_type(tokens_.text(inside));
      if (!type) return inner(inside);
      descend();
      return cast(at, *type, unary());
    }
    if (next_++ >= end_ || (token.kind != Token::Kind::number && token.kind != Token::Kind::name)) {
      tokens_.fail(at, "expected a value");
    }
    if (token.kind == Token::Kind::number) {
      if (const auto literal = parse_literal(token.text)) return *literal;
      tokens_.fail(at, "this is not a number that fits in 64 bits");
    }
    if (next_ < end_ && tokens_.is(next_, "(")) return call(at, token.text);
    if (const auto found = variables_.find(token.text); found != variables_.end()) return found->second;
    if (is_keyword_value(token.text)) return int64_t{token.text == "true" ? 1 : 0};
    std::vector<std::string> known;
    for (const auto& [name, value] : variables_) known.push_back(name);
    const std::string hint = known.empty() ? "Write a number in its place." : suggest(token.text, known);
    tokens_.fail(at, fmt::format("'{}' has no value. {}", token.text, hint));
  }

  const Tokens& tokens_;
  size_t next_;
  const size_t end_;
  const Variables& variables_;
  size_t depth_ = 0;
  bool needed_ = true;
};

}  // namespace

double as_real(Number number) {
  return std::visit([](auto value) { return static_cast<double>(value); }, number);
}

bool is_keyword_value(std::string_view name) {
  return name == "true" || name == "false" || name == "nullptr" || name == "NULL";
}

Number evaluate(const Tokens& tokens, Range range, const Variables& variables) {
  return Evaluator(tokens, range, variables).whole();
}

int64_t evaluate_integer(const Tokens& tokens, Range range, const Variables& variables, int64_t least,
                         int64_t most) {
  const Number number = evaluate(tokens, range, variables);
  // 1e6 is a count, but 2.0 was meant for a floating-point parameter.
  const double real = as_real(number);
  const bool is_count = real == std::floor(real) && std::abs(real) < 0x1p53 && !has_plain_real(tokens, range);
  if (number.index() != 0 && !is_count) tokens.fail(range.begin, "expected a whole number");
  const int64_t value = number.index() == 0 ? std::get<0>(number) : static_cast<int64_t>(real);
  if (value < least || value > most) {
    tokens.fail(range.begin, fmt::format("this is {}, but must be from {} to {}", value, least, most));
  }
  return value;
}

Dim3 evaluate_extent(const Tokens& tokens, Range range, const Variables& variables) {
  const size_t open = range.begin + (tokens.is(range.begin, "dim3") ? 1 : 0);
  const bool listed = (open != range.begin || tokens.is(open, "{")) && tokens.closer(open) + 1 == range.end;
  const std::vector<Range> parts = listed ? tokens.split({open + 1, range.end - 1}) : std::vector{range};
  if (parts.size() > 3) tokens.fail(parts[3].begin, "there are only three dimensions");
  std::array<uint32_t, 3> sizes = {1, 1, 1};
  for (size_t n = 0; n < parts.size(); ++n) {
    sizes.at(n) = static_cast<uint32_t>(evaluate_integer(tokens, parts[n], variables, 0, UINT32_MAX));
  }
  return {sizes[0], sizes[1], sizes[2]};
}

}  // namespace coalcheck::launch
