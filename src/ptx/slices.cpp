#include "ptx/slices.h"

#include <algorithm>
#include <cctype>
#include <set>

namespace coalcheck::ptx {
namespace {

bool is_in_word(unsigned char letter) {
  return std::isalnum(letter) != 0 || letter == '_' || letter == '$' || letter == '%' || letter == '.';
}

// Takes the next word, string or sign, and skips comments. Empty at the end.
std::string_view take_token(std::string_view& text) {
  const auto through = [&](std::string_view end, size_t from) {
    return std::min(text.find(end, from), text.size() - end.size()) + end.size();
  };
  for (;;) {
    text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
    if (!text.starts_with("//") && !text.starts_with("/*")) break;
    text.remove_prefix(through(text[1] == '/' ? "\n" : "*/", 2));
  }
  size_t length = std::ranges::find_if_not(text, is_in_word) - text.begin();
  if (length == 0 && !text.empty()) length = text.front() == '"' ? through("\"", 1) : 1;
  const std::string_view token = text.substr(0, length);
  text.remove_prefix(length);
  return token;
}

std::string_view peek(std::string_view text) { return take_token(text); }

bool is_name(std::string_view token) {
  return is_in_word(token.front()) && token.front() != '.' &&
         std::isdigit(static_cast<unsigned char>(token.front())) == 0;
}

// Takes a declaration up to its semicolon or the end of its body, and returns what it declares.
std::string_view take_declaration(std::string_view& text) {
  std::string_view name;
  int depth = 0;
  for (std::string_view token = take_token(text); !token.empty(); token = take_token(text)) {
    if (token == "(" || token == "{") ++depth;
    if (token == ")" || token == "}") --depth;
    if (depth > 0) continue;
    if (name.empty() && is_name(token)) name = token;
    if (token == ";" || (token == "}" && peek(text) != ";")) break;
  }
  return name;
}

}  // namespace

Slices::Slices(std::string_view text) {
  const char* counted = text.data();
  size_t line = 0;
  bool in_strings = false;  // Within the section of inlined functions' names, each of which has a label.
  for (std::string_view first = peek(text); !first.empty(); first = peek(text)) {
    text.remove_prefix(first.data() - text.data());
    std::string_view name;
    if (in_strings) {
      in_strings = take_token(text) != "}";
      if (in_strings && is_name(first)) name = first;
      while (in_strings && !peek(text).empty() && peek(text) != "}" && !is_name(peek(text))) take_token(text);
    } else if (first == ".version" || first == ".target" || first == ".address_size" || first == ".file") {
      take_token(text);
      while (!peek(text).empty() && !peek(text).starts_with('.')) take_token(text);
    } else if (first == ".section" && peek(text.substr(first.size())) == ".debug_str") {
      for (int token = 0; token < 3; ++token) take_token(text);
      in_strings = true;
    } else {
      name = take_declaration(text);
    }
    line += std::count(counted, first.data(), '\n');
    counted = first.data();
    by_name_.emplace(name, items_.size());
    items_.push_back({{first.data(), text.data()}, line});
  }
}

std::string Slices::of(std::string_view kernel) const {
  std::set<size_t> kept;
  for (std::vector<std::string_view> names = {"", kernel}; !names.empty();) {
    const auto [first, last] = by_name_.equal_range(names.back());
    names.pop_back();
    for (auto item = first; item != last && kept.insert(item->second).second; ++item) {
      std::string_view text = items_[item->second].text;
      for (std::string_view token = take_token(text); !token.empty(); token = take_token(text)) {
        if (is_name(token) && by_name_.contains(token)) names.push_back(token);
      }
    }
  }
  std::string slice;
  size_t line = 0;
  for (const size_t index : kept) {
    const Item& item = items_[index];
    slice.append(item.line - line, '\n').append(item.text) += ' ';
    line = item.line + std::ranges::count(item.text, '\n');
  }
  return slice + '\n';
}

}  // namespace coalcheck::ptx
