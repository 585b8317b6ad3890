#include "cli/parse.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "cli/help.h"
#include "launch/compile/flags.h"
#include "support/files.h"
#include "support/text.h"

namespace coalcheck::cli {
namespace {

bool is_option(const std::string& word) { return word.size() > 1 && word[0] == '-'; }

const Command& find_command(const std::vector<Command>& commands, const std::string& name) {
  std::vector<std::string> names;
  for (const Command& command : commands) {
    if (command.name == name) return command;
    if (!command.name.empty()) names.push_back(command.name);
  }
  throw BadInput("unknown command '{}'. {}", name, suggest(name, names));
}

// "Did you mean …?" if one of the command's options is close to `word`, and otherwise nothing.
std::optional<std::string> near_option(const Command& command, const std::string& word) {
  std::vector<std::string> names = {"--help", "--version"};
  for (const Option& option : command.options) names.push_back(option.name);
  const std::string suggestion = suggest(word.substr(0, word.find('=')), names);
  return suggestion.ends_with('?') ? std::optional(suggestion) : std::nullopt;
}

// These flags of nvcc's are spelled much like options of ours, and are no typos.
bool is_lookalike(const std::string& word) {
  constexpr std::array kFlags = {"--device-c", "--device-w", "--dopt", "--keep", "--lib", "--lto"};
  return std::ranges::count(kFlags, word.substr(0, word.find('='))) != 0;
}

std::string see_help(const Command& command) { return fmt::format("See '{} --help'.", full_name(command)); }

// A command's words, sorted as far as CLI11 can't do that.
struct Words {
  Operands rules;
  std::vector<std::string> for_cli11;
  std::vector<std::string> for_program;  // After a .cu file that is run: "--" and what follows it.
  bool runs_source = false;
};

// Each of nvcc's options is joined with its value, which could pass for an option of ours or for an operand.
Words sort_words(const Command& command, std::span<const std::string> arguments) {
  Words words{command.operands};
  if (words.rules.rest == Operands::Rest::pass_on_until_dashes) {
    words.rules.rest = Operands::Rest::pass_on;
    words.runs_source = true;
  }
  auto word = arguments.begin();
  for (; word != arguments.end() && *word != "--"; ++word) {
    if (words.rules.rest == Operands::Rest::is_program && !is_option(*word)) {
      words.runs_source = extension_of(*word) == ".cu";
      if (!words.runs_source) break;
      words.rules = {.least = 1, .most = 1, .rest = Operands::Rest::pass_on};
    }
    words.for_cli11.push_back(*word);
    if (word + 1 == arguments.end()) continue;
    const auto ours = std::ranges::find(command.options, *word, &Option::name);
    if (ours != command.options.end()) {
      if (!ours->value.empty()) words.for_cli11.push_back(*++word);
    } else if (words.rules.rest != Operands::Rest::refuse && launch::takes_next_word(*word)) {
      words.for_cli11.back() += '=' + *++word;
    }
  }
  std::copy(word, arguments.end(),
            std::back_inserter(words.runs_source ? words.for_program : words.for_cli11));
  return words;
}

// Sorts the words that CLI11 left over into operands and words to pass on.
void take_rest(const Command& command, const Operands& rules, const std::vector<std::string>& words,
               Invocation& invocation) {
  const bool passes_on = rules.rest == Operands::Rest::pass_on;
  bool options_ended = false;
  for (const std::string& word : words) {
    if (!options_ended && word == "--") {
      options_ended = true;
    } else if (!options_ended && is_option(word)) {
      const std::optional<std::string> near = near_option(command, word);
      if (!passes_on || (near && word.starts_with("--") && !is_lookalike(word))) {
        throw BadInput("unknown option '{}'. {}", word, near.value_or(see_help(command)));
      }
      invocation.passed_on.push_back(word);
    } else if (invocation.operands.size() < rules.most) {
      invocation.operands.push_back(word);
      options_ended |= rules.rest == Operands::Rest::is_program;
    } else if (passes_on) {
      invocation.passed_on.push_back(word);
    } else {
      throw BadInput("unexpected argument '{}'. {}", word, see_help(command));
    }
  }
  if (invocation.operands.size() < rules.least) {
    throw BadInput("an argument is missing. Usage: {}", usage(command));
  }
}

// CLI11 would read nvcc's -prec-div as our -p with a value. So it knows a short option by two dashes, unless
// it is one like -I and -D, whose values compilers do attach.
std::string name_for_cli11(const std::string& name) {
  return name.size() == 2 && std::islower(static_cast<unsigned char>(name[1])) != 0 ? '-' + name : name;
}

// CLI11 takes the words last first.
std::vector<std::string> words_for_cli11(const Command& command, std::span<const std::string> arguments) {
  std::vector<std::string> words(arguments.rbegin(), arguments.rend());
  for (std::string& word : words) {
    const std::string name = word.substr(0, word.find('='));
    if (std::ranges::count(command.options, name, &Option::name) != 0) {
      word.replace(0, name.size(), name_for_cli11(name));
    }
  }
  return words;
}

// CLI11's own IsMember would list the choices, but not suggest one.
void take_value(const Option& option, const std::string& value) {
  if (!option.choices.empty() && std::ranges::count(option.choices, value) == 0) {
    throw BadInput("unknown value '{}' for {}. {}", value, option.name, suggest(value, option.choices));
  }
  if (value.starts_with("--") && option.value == "FILE") {
    throw BadInput("{} needs a file, but is followed by '{}'", option.name, value);
  }
  option.take(value);
}

void declare_options(const Command& command, CLI::App& app) {
  app.add_flag("--version");
  app.allow_extras();
  for (const Option& option : command.options) {
    const std::string name = name_for_cli11(option.name);
    CLI::Option* declared =
        option.value.empty() ? app.add_flag(name)->disable_flag_override() : app.add_option(name);
    if (option.repeatable) declared->take_all();
    declared->each([&option](const std::string& value) { take_value(option, value); });
  }
}

// CLI11 words both of these as a wrong number of arguments.
std::string explain(const CLI::ParseError& error, const Command& command, const CLI::App& app,
                    const std::string& last_word) {
  for (const Option& option : command.options) {
    if (option.value.empty()) continue;
    if (option.name == last_word) return fmt::format("{} needs a value: {}", option.name, usage(option));
    if (!option.repeatable && app.count(name_for_cli11(option.name)) > 1) {
      return option.name + " is given more than once";
    }
  }
  return fmt::format("{}. {}", error.what(), see_help(command));
}

}  // namespace

Parsed parse(const std::vector<Command>& commands, const std::vector<std::string>& arguments) {
  if (arguments.empty()) return {Parsed::Action::show_help, &commands.front()};
  if (arguments[0] == "help") {
    return {Parsed::Action::show_help, &find_command(commands, arguments.size() > 1 ? arguments[1] : "")};
  }
  const bool is_named = !is_option(arguments[0]);
  const Command& command = is_named ? find_command(commands, arguments[0]) : commands.front();

  const Words words = sort_words(command, std::span(arguments).subspan(is_named ? 1 : 0));
  CLI::App app;
  declare_options(command, app);
  app.prefix_command(words.rules.rest == Operands::Rest::is_program);
  try {
    app.parse(words_for_cli11(command, words.for_cli11));
  } catch (const CLI::ParseError& error) {
    if (app.count("--help") == 0) throw BadInput("{}", explain(error, command, app, arguments.back()));
  } catch (const BadInput&) {
    if (app.count("--help") == 0) throw;
  }
  if (app.count("--help") != 0) return {Parsed::Action::show_help, &command};
  if (app.count("--version") != 0) return {Parsed::Action::show_version, &command};

  Invocation invocation{.words = arguments};
  invocation.words.insert(invocation.words.begin(), "coalcheck");
  take_rest(command, words.rules, app.remaining(), invocation);
  if (words.runs_source) {
    std::ranges::move(std::exchange(invocation.passed_on, {}), std::back_inserter(invocation.operands));
    std::ranges::copy(words.for_program, std::back_inserter(invocation.operands));
  }
  return {Parsed::Action::run, &command, std::move(invocation)};
}

}  // namespace coalcheck::cli
