#pragma once

#include <string>
#include <string_view>

#include "types/result.h"

namespace coalcheck::report {

// The page of to_html, with `appendix` below it as preformatted text.
std::string to_html_with_appendix(const Report& report, std::string_view appendix);

}  // namespace coalcheck::report
