#include <map>

#include "cli/completions.h"
#include "cli/manual.h"
#include "cli/terminal.h"
#include "support/text.h"

namespace coalcheck::cli {
namespace {

ExitCode generate(const Invocation& invocation) {
  const std::map<std::string, std::string (*)(const std::vector<Command>&)> generators = {
      {"bash", bash_completions}, {"zsh", zsh_completions}, {"fish", fish_completions}, {"man", man_page}};
  const std::string& wanted = invocation.operands[0];
  if (!generators.contains(wanted)) {
    std::vector<std::string> names;
    names.reserve(generators.size());
    for (const auto& generator : generators) names.push_back(generator.first);
    throw BadInput("cannot generate '{}'. {}", wanted, suggest(wanted, names));
  }
  print(stdout, generators.at(wanted)(registered_commands()));
  return ExitCode::ok;
}

Command generate_command() {
  return {.name = "generate",
          .summary = "Print a shell's completions, or the man page",
          .operands = {"bash|zsh|fish|man", 1, 1},
          .examples = {"source <(coalcheck generate bash)", "coalcheck generate man | man -l -"},
          .run = generate};
}

const Registration kGenerateCommand(generate_command);

}  // namespace
}  // namespace coalcheck::cli
