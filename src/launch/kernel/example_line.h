// Makes up launch lines for kernels of which only the declarations are known.
#pragma once

#include <string>
#include <vector>

#include "launch/kernel/declarations.h"
#include "ptx/module.h"

namespace coalcheck::launch {

// Both return launch lines to try, the simplest first. Later ones leave room before each buffer, for kernels
// that use negative indices, and have smaller blocks and arguments.

// For a kernel of `module`. `declarations` are those of its source, and null for a PTX file.
std::vector<std::string> example_lines(const ptx::Module& module, const ptx::Function& kernel,
                                       const Declarations* declarations);

// For a template that the file doesn't instantiate.
std::vector<std::string> example_lines(const DeclaredKernel& kernel, const Declarations& declarations);

}  // namespace coalcheck::launch
