#include "cli/completions.h"

#include <fmt/ranges.h>

namespace coalcheck::cli {
namespace {

// With a backslash before each of the `special` characters.
std::string escaped(std::string_view text, std::string_view special) {
  std::string result;
  for (const char byte : text) {
    if (special.find(byte) != std::string_view::npos) result += '\\';
    result += byte;
  }
  return result;
}

// Within double quotes. zsh's _arguments gives brackets and colons a meaning too.
std::string for_zsh(std::string_view text) { return escaped(text, "\\\"$`[]:"); }
std::string for_fish(std::string_view text) { return escaped(text, "\\\"$"); }

std::string command_names(const std::vector<Command>& commands) {
  std::string names = "help";
  for (const Command& command : commands) {
    if (!command.name.empty()) names += " " + command.name;
  }
  return names;
}

// The arms of a `case` on the command's name. The unnamed command's comes last, and takes all other words.
std::string case_arms(const std::vector<Command>& commands, std::string (*body)(const Command&)) {
  std::string arms;
  for (const Command& command : commands) {
    arms.insert(
        0, fmt::format("    {})\n{}      ;;\n", command.name.empty() ? "*" : command.name, body(command)));
  }
  return arms;
}

std::string bash_arm(const Command& command) {
  std::string names = "--help";
  std::string values;
  for (const Option& option : command.options) {
    names += " " + option.name;
    if (option.value.empty()) continue;
    values +=
        fmt::format("      [[ $3 != {} ]] || words='{}'\n", option.name, fmt::join(option.choices, " "));
  }
  return fmt::format("      [[ $2 != -* ]] || words='{}'\n{}", names, values);
}

std::string zsh_arm(const Command& command) {
  std::string arm = command.name.empty() ? "" : "      shift words && ((CURRENT--))\n";
  arm += "      _arguments -S \"--help[Show the help]\"";
  for (const Option& option : command.options) {
    const std::string action =
        !option.choices.empty() ? fmt::format("({})", fmt::join(option.choices, " ")) : "_files";
    arm += fmt::format(" \\\n        \"{}{}[{}]{}\"", option.repeatable ? "*" : "", option.name,
                       for_zsh(option.help),
                       option.value.empty() ? "" : fmt::format(":{}:{}", for_zsh(option.value), action));
  }
  return arm + (command.name.empty() ? "\n" : " \\\n        \"*:file:_files\"\n");
}

std::string fish_option(const Option& option) {
  std::string words =
      option.name.starts_with("--") ? "-l " + option.name.substr(2) : "-o " + option.name.substr(1);
  if (!option.value.empty()) words += " -r";
  if (!option.choices.empty()) words += fmt::format(" -f -a \"{}\"", fmt::join(option.choices, " "));
  return fmt::format("{} -d \"{}\"", words, for_fish(option.help));
}

}  // namespace

std::string bash_completions(const std::vector<Command>& commands) {
  return fmt::format(R"sh(_coalcheck() {{
  local words=''
  ((COMP_CWORD > 1)) || words='{}'
  case ${{COMP_WORDS[1]}} in
{}  esac
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
}}
complete -o default -F _coalcheck coalcheck
)sh",
                     command_names(commands), case_arms(commands, bash_arm));
}

std::string zsh_completions(const std::vector<Command>& commands) {
  return fmt::format(R"sh(#compdef coalcheck
if ((CURRENT == 2)) && [[ $PREFIX != -* ]]; then
  compadd {}
else
  case $words[2] in
{}  esac
fi
)sh",
                     command_names(commands), case_arms(commands, zsh_arm));
}

std::string fish_completions(const std::vector<Command>& commands) {
  std::string script = "complete -c coalcheck -l help -d \"Show the help\"\n";
  for (const Command& command : commands) {
    std::string condition = "not __fish_seen_subcommand_from " + command_names(commands);
    if (!command.name.empty()) {
      script += fmt::format("complete -c coalcheck -n __fish_use_subcommand -f -a {} -d \"{}\"\n",
                            command.name, for_fish(command.summary));
      condition = "__fish_seen_subcommand_from " + command.name;
    }
    for (const Option& option : command.options) {
      script += fmt::format("complete -c coalcheck -n \"{}\" {}\n", condition, fish_option(option));
    }
  }
  return script;
}

}  // namespace coalcheck::cli
