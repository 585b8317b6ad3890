// Removes functions from PTX text. Line numbers are preserved, as errors refer to them.
#pragma once

#include <string>

#include "ptx/module.h"

namespace coalcheck::ptx {

// `function` was parsed from `text`.
void blank_out(std::string& text, const Function& function);

// Keeps `kernel`, and any whose address is taken, as for a device-side launch. Throws as parse does.
std::string without_other_kernels(std::string text, const std::string& kernel);

}  // namespace coalcheck::ptx
