#pragma once

#include <string>
#include <string_view>

namespace coalcheck {

// Strips the id that nvcc puts in the names of a file's private symbols, which can change with each
// compilation and with the file's folder. The result is still a mangled name, but matches no real symbol.
std::string stable_symbol(const std::string& symbol);

// The C++ signature of a mangled symbol. Any other name is returned as it is.
std::string demangle(const std::string& name);

// The name that a programmer would use: `copy<float>` for `void copy<float>(float*, float const*)`.
std::string kernel_name(const std::string& symbol);

// "(float*, int)". Empty for a symbol that isn't mangled.
std::string parameters_of(const std::string& symbol);

// A variable's name without its scopes: `tile` for `transpose(float*)::tile`.
std::string variable_name(const std::string& symbol);

}  // namespace coalcheck
