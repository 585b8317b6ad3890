#pragma once

#include <vector>

#include "ptx/module.h"

namespace coalcheck::ptx {

// Links modules that were compiled separately, as with -rdc. Each visible name resolves to its first
// definition, or stays undefined. The result's TextRanges are meaningless.
Module link(std::vector<Module> units);

}  // namespace coalcheck::ptx
