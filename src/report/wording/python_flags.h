#pragma once

#include <string>
#include <string_view>

namespace coalcheck::report {

// A finished report or message, with what a Python user types in place of each flag that it recommends.
std::string with_flags_for_python(std::string_view text);

}  // namespace coalcheck::report
