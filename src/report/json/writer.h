// Writes JSON as it goes. A tree of 100,000 results would take gigabytes first.
#pragma once

#include <concepts>
#include <string>
#include <string_view>
#include <vector>

#include "types/parameter.h"

namespace coalcheck::report {

class JsonWriter {
 public:
  enum class Spacing { one_line, line_per_item };

  // `fill` writes the members, each as key() and then a value.
  void object(std::invocable auto fill, Spacing spacing = Spacing::one_line) {
    open('{', spacing);
    fill();
    close('}');
  }

  // `fill` writes the elements.
  void array(std::invocable auto fill, Spacing spacing = Spacing::one_line) {
    open('[', spacing);
    fill();
    close(']');
  }

  // An array with an object on a line of its own for each of `items`, whose members `fill(item)` writes.
  void objects(const auto& items, auto fill) {
    open('[', Spacing::line_per_item);
    for (const auto& item : items) object([&] { fill(item); });
    close(']');
  }

  JsonWriter& key(std::string_view name);

  // `<` is escaped, so that the text is also safe within a <script> element.
  void string(std::string_view text);
  void strings(const std::vector<std::string>& texts);
  void parameters(const std::vector<Parameter>& list);  // As an object.
  void integer(std::integral auto value) { literal(std::to_string(value)); }
  void real(double value);  // Null if it isn't finite.
  void boolean(bool value) { literal(value ? "true" : "false"); }
  void null() { literal("null"); }

  std::string take() { return std::move(text_ += '\n'); }

 private:
  struct Level {
    Spacing spacing;
    bool is_empty = true;
  };

  void open(char bracket, Spacing spacing);
  void close(char bracket);
  void literal(std::string_view text);
  void separate();
  void new_line();

  std::string text_;
  std::vector<Level> levels_;
  bool follows_key_ = false;
};

}  // namespace coalcheck::report
