// compile_commands.json, in which CMake, Meson and Bear record how each file of a project is compiled.
#pragma once

#include <string>
#include <vector>

#include "launch/compile/flags.h"

namespace coalcheck::launch {

// The flags of `file` that affect its device code: one set for each time that the project compiles it, and at
// least one. `build` is the database, or the folder that holds it. A header, which has no entry, gets the
// flags of the nearest CUDA file. Throws BadInput.
std::vector<NvccFlags> flags_from_database(const std::string& build, const std::string& file);

// Every file that it lists, once. Throws BadInput.
std::vector<std::string> files_in_database(const std::string& build);
// Those of them that are compiled as CUDA, whatever their names end in.
std::vector<std::string> cuda_files_in_database(const std::string& build);

}  // namespace coalcheck::launch
