#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "types/traffic.h"

namespace coalcheck::capture {

// `words` are source files and flags for nvcc, and then after any "--" the program's arguments. Compiles them
// into `folder`, for `arch` unless they name one, and returns the command that runs the program. Throws
// BadInput.
std::vector<std::string> compile_program(const std::vector<std::string>& words, Arch arch,
                                         const std::filesystem::path& folder);

}  // namespace coalcheck::capture
