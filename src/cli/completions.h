// Scripts that complete commands, options and their choices. Anything else is completed as a file name.
#pragma once

#include <string>
#include <vector>

#include "cli/command.h"

namespace coalcheck::cli {

std::string bash_completions(const std::vector<Command>& commands);
std::string zsh_completions(const std::vector<Command>& commands);
std::string fish_completions(const std::vector<Command>& commands);

}  // namespace coalcheck::cli
