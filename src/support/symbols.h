#pragma once

#include <string>
#include <string_view>

namespace coalcheck {

// nvcc tells a file's private names from another's by an id, which can change with each compilation and with
// the file's folder. This is the symbol without that id. It is still a mangled name, but of no compiled code.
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
