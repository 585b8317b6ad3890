#pragma once

#include <string>
#include <vector>

#include "cli/command.h"

namespace coalcheck::cli {

// coalcheck(1), in troff.
std::string man_page(const std::vector<Command>& commands);

}  // namespace coalcheck::cli
