#include <fmt/ranges.h>

#include "cli/command.h"
#include "cli/terminal.h"
#include "launch/pattern/recipe.h"
#include "support/files.h"
#include "support/lists.h"
#include "support/text.h"

namespace coalcheck::cli {
namespace {

std::string list_patterns() {
  std::string text;
  for (const std::string& name : launch::builtin_pattern_names()) {
    const launch::Recipe recipe = launch::load_recipe(name);
    text += fmt::format("{:<10} {}\n", name, recipe.question);
    const std::vector<std::string> variants = transformed(recipe.variants, &launch::Variant::name);
    if (recipe.has_variants()) text += fmt::format("{:<10} variants: {}\n", "", fmt::join(variants, ", "));
  }
  return text +
         "\nRun one with `coalcheck --pattern NAME`, and see its parameters and source with `coalcheck "
         "patterns NAME`.\n";
}

std::string describe(const launch::Recipe& recipe) {
  std::string text =
      fmt::format("{}: {}\n\nParameters, with their defaults:\n", recipe.name, recipe.question);
  for (const launch::ParameterRule& rule : recipe.parameters) {
    const std::string& initial = rule.initial.tokens.text();
    const bool is_long = initial.size() > 10;
    text += fmt::format("  {:<10} {:<10} {}{}\n", rule.name, is_long ? "" : initial, rule.help,
                        is_long ? " (" + initial + ")" : "");
  }
  text += recipe.has_variants() ? "\nVariants:\n" : "\nLaunch:\n";
  for (const launch::Variant& variant : recipe.variants) {
    if (recipe.has_variants()) {
      text += fmt::format("  {:<13} {}\n  {:<12}", variant.name, variant.summary, "");
    }
    text += fmt::format("  {}\n", variant.launch.tokens.text());
  }
  return text + fmt::format("\nSource, {}:\n\n{}", display_path(recipe.source.path), recipe.source.text);
}

Command patterns_command() {
  return {.name = "patterns",
          .summary = "List the built-in patterns, or show one's question, parameters and source",
          .operands = {"[NAME]", 0, 1},
          .examples = {"coalcheck patterns", "coalcheck patterns transpose"},
          .run = [](const Invocation& invocation) {
            const std::vector<std::string>& names = invocation.operands;
            print(stdout,
                  printable(names.empty() ? list_patterns() : describe(launch::load_recipe(names[0])), true));
            return ExitCode::ok;
          }};
}

const Registration kPatternsCommand(patterns_command);

}  // namespace
}  // namespace coalcheck::cli
