#pragma once

#include <string>

#include "ptx/module.h"

namespace coalcheck::ptx {

// A hash of the instructions of a kernel and of all that it may call. Names, source lines and the rest of the
// module don't affect it.
std::string code_hash(const Module& module, const Function& kernel);

}  // namespace coalcheck::ptx
