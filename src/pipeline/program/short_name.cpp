#include "pipeline/program/short_name.h"

#include <algorithm>
#include <cctype>
#include <vector>

#include "pipeline/program/template_name.h"
#include "support/symbols.h"

namespace coalcheck::pipeline {
namespace {

constexpr size_t kShortEnough = 60;
constexpr size_t kStillReadable = 80;

// Without what is in parentheses and braces: parameter lists, casts and lambdas.
std::string without_groups(std::string_view name) {
  std::string kept;
  int depth = 0;
  for (const char character : name) {
    if (character == '(' || character == '{') ++depth;
    if (depth == 0) kept += character;
    if ((character == ')' || character == '}') && depth > 0) --depth;
  }
  return kept;
}

void erase_all(std::string& text, std::string_view part) {
  for (size_t at = 0; (at = text.find(part, at)) != std::string::npos;) text.erase(at, part.size());
}

bool in_identifier(char character) {
  return std::isalnum(static_cast<unsigned char>(character)) != 0 || character == '_';
}

// `c` for `a::b::c`, and `a` for the `a::` that a lambda leaves behind.
std::string without_scopes(std::string_view name) {
  std::string kept;
  while (!name.empty()) {
    if (!name.starts_with("::")) {
      kept += name.front();
      name.remove_prefix(1);
      continue;
    }
    name.remove_prefix(2);
    if (name.empty() || !in_identifier(name.front())) continue;
    if (kept.ends_with('>')) kept += "::";
    while (!kept.empty() && in_identifier(kept.back())) kept.pop_back();
  }
  return kept;
}

std::string without_return_type(std::string_view name) {
  size_t start = 0;
  int depth = 0;
  for (size_t at = 0; at + 1 < name.size(); ++at) {
    if (name[at] == '<') ++depth;
    if (name[at] == '>') --depth;
    if (name[at] == ' ' && depth == 0) start = at + 1;
  }
  return std::string(name.substr(start));
}

std::string simplified(std::string_view full) {
  std::string name = without_groups(full);
  erase_all(name, "::operator");
  erase_all(name, " const");
  name = without_scopes(name);
  for (size_t at = 0; (at = name.find(" >", at)) != std::string::npos;) name.erase(at, 1);
  return without_return_type(name);
}

std::vector<std::string_view> words_in(std::string_view name) {
  std::vector<std::string_view> words;
  while (!name.empty()) {
    const size_t length = std::ranges::find_if_not(name, in_identifier) - name.begin();
    if (length > 0) words.push_back(name.substr(0, length));
    name.remove_prefix(std::max<size_t>(length, 1));
  }
  return words;
}

struct Kernel {
  std::string symbol;
  std::string full;
  TemplateName name;
};

// Kernels can differ only in what `simplified` drops, such as the type that a lambda takes. For such a kernel
// this gives a word of its full name that one of the others lacks, or else its number among them.
std::string difference(const Kernel& kernel, const std::vector<const Kernel*>& alike) {
  const std::vector<std::string_view> words = words_in(kernel.full);
  std::string_view best;
  size_t fewest = alike.size();
  for (const std::string_view word : words) {
    if (std::isdigit(static_cast<unsigned char>(word.front())) != 0) continue;
    const size_t sharing = std::ranges::count_if(
        alike, [&](const Kernel* other) { return std::ranges::count(words_in(other->full), word) > 0; });
    if (sharing <= fewest && sharing < alike.size()) best = word;  // The last, which is no scope.
    fewest = std::min(fewest, sharing);
  }
  if (fewest == 1) return std::string(best);
  const size_t number = std::ranges::find(alike, &kernel) - alike.begin() + 1;
  return std::string(best) + (best.empty() ? "#" : " #") + std::to_string(number);
}

void tell_overloads_apart(std::map<std::string, std::string>& names) {
  std::map<std::string, std::set<std::string>> overloads;
  for (const auto& [symbol, name] : names) overloads[name].insert(parameters_of(symbol));
  for (auto& [symbol, name] : names) {
    if (overloads.at(name).size() > 1) name += parameters_of(symbol);
  }
}

}  // namespace

std::map<std::string, std::string> short_names(const std::set<std::string>& symbols) {
  std::map<std::string, std::string> names;
  std::map<std::string, std::vector<Kernel>> by_template;
  for (const std::string& symbol : symbols) {
    const std::string& full = names[symbol] = kernel_name(symbol);
    if (full.size() <= kShortEnough) continue;
    const TemplateName name(simplified(full));
    by_template[name.head()].push_back({symbol, full, name});
  }
  for (const auto& [head, kernels] : by_template) {
    for (const Kernel& kernel : kernels) {
      TemplateName name = kernel.name;
      std::vector<const Kernel*> alike;
      for (const Kernel& other : kernels) {
        if (!name.keep_difference_from(other.name)) alike.push_back(&other);
      }
      names[kernel.symbol] = name.within(kStillReadable);
      if (alike.size() > 1) names[kernel.symbol] += " (" + difference(kernel, alike) + ")";
    }
  }
  tell_overloads_apart(names);
  return names;
}

}  // namespace coalcheck::pipeline
