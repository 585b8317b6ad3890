#include "launch/pattern/values.h"

#include <algorithm>

#include "launch/element_types.h"
#include "support/counts.h"
#include "support/error.h"
#include "support/lists.h"
#include "support/text.h"
#include "types/names.h"

namespace coalcheck::launch {
namespace {

int64_t parse_integer(const std::string& key, std::string_view text, int64_t least, int64_t most) {
  const auto value = parse_count(text);
  if (value && *value >= least && *value <= most) return *value;
  throw BadInput("{} must be a whole number from {} to {}, not '{}'", key, least, most, text);
}

bool parse_flag(const std::string& key, std::string_view text) {
  if (text == "true" || text == "True" || text == "1") return true;
  if (text == "false" || text == "False" || text == "0") return false;
  throw BadInput("{} must be true or false, not '{}'", key, text);
}

ParameterValue default_of(const ParameterRule& rule, const Variables& variables) {
  if (rule.kind == ParameterRule::Kind::type) return rule.initial.tokens.text();
  if (rule.kind == ParameterRule::Kind::flag) return rule.initial(variables) != 0;
  return rule.initial(variables);
}

}  // namespace

std::string resolve_key(const Recipe& recipe, const std::string& key) {
  std::vector<std::string> known = {"arch"};
  if (recipe.has_variants()) known.emplace_back("variant");
  for (const ParameterRule& rule : recipe.parameters) known.push_back(rule.name);
  const bool is_shape = key.starts_with("block") || key.starts_with("grid");
  const std::string alias = key == "element_size" ? "type"
                            : !is_shape           ? key
                            : key.ends_with("_x") ? key.substr(0, key.size() - 2)
                                                  : key + "_x";
  for (const std::string& name : {key, alias}) {
    if (std::ranges::count(known, name) != 0) return name;
  }
  throw BadInput("the pattern '{}' has no parameter '{}'. {}", recipe.name, key, suggest(key, known));
}

ParameterValue parse_value(const Recipe& recipe, const std::string& key, std::string_view text) {
  const std::string name = resolve_key(recipe, key);
  if (name == "arch") return to_string(parse_arch(text));
  if (key == "element_size") {
    return type_of_size(static_cast<uint32_t>(parse_integer(key, text, 1, kMaxElementBytes)));
  }
  if (name == "variant") {
    const std::vector<std::string> names = transformed(recipe.variants, &Variant::name);
    if (std::ranges::count(names, text) != 0) return std::string(text);
    throw BadInput("the pattern '{}' has no variant '{}'. {}", recipe.name, text, suggest(text, names));
  }
  const ParameterRule& rule = *recipe.find(name);
  if (rule.kind == ParameterRule::Kind::flag) return parse_flag(key, text);
  if (rule.kind == ParameterRule::Kind::type) {
    element_type(text);
    return std::string(text);
  }
  const int64_t value = parse_integer(key, text, rule.least, rule.most);
  if (value % rule.multiple_of != 0) {
    throw BadInput("{} must be a multiple of {}, not {}", key, rule.multiple_of, value);
  }
  return value;
}

PatternValues::PatternValues(const Recipe& recipe, const Choices& choices, Variables lengths)
    : variant(&recipe.variants.front()), variables(std::move(lengths)) {
  if (const auto chosen = choices.find("variant"); chosen != choices.end()) {
    variant = &*std::ranges::find(recipe.variants, std::get<std::string>(chosen->second), &Variant::name);
    reported.push_back({"variant", variant->name});
  }
  for (const ParameterRule& rule : recipe.parameters) {
    const auto chosen = choices.find(rule.name);
    const ParameterValue value = chosen != choices.end() ? chosen->second : default_of(rule, variables);
    if (rule.always_shown || chosen != choices.end()) reported.push_back({rule.name, value});
    if (rule.kind == ParameterRule::Kind::type) {
      type = std::get<std::string>(value);
      variables["element_size"] = element_type(type).size_bytes;
    } else {
      variables[rule.name] =
          rule.kind == ParameterRule::Kind::flag ? int64_t{std::get<bool>(value)} : std::get<int64_t>(value);
    }
  }
  for (const auto& [message, holds] : recipe.requirements) {
    if (holds(variables) == 0) throw BadInput("{}: {}", recipe.name, message);
  }
  for (const auto& [name, formula] : variant->derived) {
    const int64_t value = formula(variables);
    variables[name] = value;
  }
  if (const auto arch = choices.find("arch"); arch != choices.end()) {
    reported.push_back({"arch", arch->second});
  }
}

std::string PatternValues::kernel() const {
  const LaunchLine& line = variant->launch;
  std::string text;
  bool in_arguments = false;
  for (size_t index = line.kernel.begin; index < line.kernel.end; ++index) {
    const std::string& word = line.tokens[index].text;
    const auto variable = in_arguments ? variables.find(word) : variables.end();
    if (index > 0 && line.tokens.is_name(index) && line.tokens.is_name(index - 1)) text += ' ';
    text += word == "type" && !type.empty() ? element_type(type).spelling
            : variable != variables.end()   ? std::to_string(variable->second)
                                            : word;
    in_arguments |= word == "<";
  }
  return text;
}

}  // namespace coalcheck::launch
