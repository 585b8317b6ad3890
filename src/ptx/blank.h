// Takes functions out of PTX text. What remains keeps its lines, to which errors refer.
#pragma once

#include <string>

#include "ptx/module.h"

namespace coalcheck::ptx {

// `function` was parsed from `text`.
void blank_out(std::string& text, const Function& function);

// Keeps `kernel`, and those whose address is taken, as for a launch from a kernel. Throws as parse does.
std::string without_other_kernels(std::string text, const std::string& kernel);

}  // namespace coalcheck::ptx
