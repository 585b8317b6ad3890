// Removes functions from PTX text. Line numbers are preserved, as errors refer to them.
#pragma once

#include <string>

#include "ptx/module.h"

namespace coalcheck::ptx {

// `function` was parsed from `text`.
void blank_out(std::string& text, const Function& function);

}  // namespace coalcheck::ptx
