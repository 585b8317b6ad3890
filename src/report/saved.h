// Reads what to_json wrote. Keys that this version doesn't know are passed over.
#pragma once

#include <string>
#include <string_view>

#include "types/result.h"

namespace coalcheck::report {

// Throws BadInput, which calls the text `name`, if it is cut short, not a report, newer or inconsistent.
Report from_json(std::string_view text, const std::string& name);

Report load(const std::string& path);

}  // namespace coalcheck::report
