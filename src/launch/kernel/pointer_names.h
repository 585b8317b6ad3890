// What a kernel's source calls its pointers, which PTX has lost. Nothing is named if the source can't be
// read, or if overloads leave a doubt. The names only label buffers.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "ptx/module.h"

namespace coalcheck::launch {

using NamedWords = std::vector<std::pair<std::string, uint32_t>>;  // With their offsets in bytes.

// The name and offset of each part of the parameters that may be a pointer: "cells", or "grid.cells" in a
// struct. A relative path to the source starts from `folder`.
NamedWords pointer_parameters(const ptx::Module& module, const ptx::Function& kernel,
                              const std::filesystem::path& folder);

// The pointers in the struct that the parameter at this offset points to.
NamedWords pointers_behind(const ptx::Module& module, const ptx::Function& kernel, uint32_t parameter_offset);

// "scale" for "image::scale<float, 4>".
std::string bare_name(std::string name);

}  // namespace coalcheck::launch
