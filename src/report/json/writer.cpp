#include "report/json/writer.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "report/utf8.h"

namespace coalcheck::report {
namespace {

bool needs_escape(unsigned char byte) { return byte < ' ' || byte == '"' || byte == '\\' || byte == '<'; }

void append_escaped(std::string& json, std::string_view text) {
  for (const char byte : valid_utf8(text)) {
    if (byte == '"' || byte == '\\') {
      json += {'\\', byte};
    } else if (needs_escape(byte)) {
      json += fmt::format("\\u{:04x}", static_cast<int>(byte));
    } else {
      json += byte;
    }
  }
}

}  // namespace

JsonWriter& JsonWriter::key(std::string_view name) {
  string(name);
  text_ += ": ";
  follows_key_ = true;
  return *this;
}

void JsonWriter::string(std::string_view text) {
  literal("\"");
  if (std::ranges::any_of(text, [](unsigned char byte) { return byte >= 0x80 || needs_escape(byte); })) {
    append_escaped(text_, text);
  } else {
    text_ += text;
  }
  text_ += '"';
}

void JsonWriter::strings(const std::vector<std::string>& texts) {
  array([&] {
    for (const std::string& text : texts) string(text);
  });
}

void JsonWriter::parameters(const std::vector<Parameter>& list) {
  object([&] {
    for (const Parameter& parameter : list) {
      key(parameter.name);
      if (const auto* number = std::get_if<int64_t>(&parameter.value)) {
        integer(*number);
      } else if (const auto* on = std::get_if<bool>(&parameter.value)) {
        boolean(*on);
      } else {
        string(std::get<std::string>(parameter.value));
      }
    }
  });
}

void JsonWriter::real(double value) {
  if (!std::isfinite(value)) return null();
  const std::string digits = fmt::format("{}", value);
  literal(digits);
  if (digits.find_first_of(".e") == std::string::npos) text_ += ".0";
}

void JsonWriter::open(char bracket, Spacing spacing) {
  literal({&bracket, 1});
  levels_.push_back({spacing});
}

void JsonWriter::close(char bracket) {
  const Level closed = levels_.back();
  levels_.pop_back();
  if (closed.spacing == Spacing::line_per_item && !closed.is_empty) new_line();
  text_ += bracket;
}

void JsonWriter::literal(std::string_view text) {
  if (!std::exchange(follows_key_, false) && !levels_.empty()) separate();
  text_ += text;
}

void JsonWriter::separate() {
  const bool is_first = std::exchange(levels_.back().is_empty, false);
  if (!is_first) text_ += ',';
  if (levels_.back().spacing == Spacing::line_per_item) {
    new_line();
  } else if (!is_first) {
    text_ += ' ';
  }
}

void JsonWriter::new_line() {
  text_ += '\n';
  text_.append(levels_.size(), ' ');
}

}  // namespace coalcheck::report
