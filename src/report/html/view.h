#pragma once

#include <string>

#include "types/result.h"

namespace coalcheck::report {

// What the page's scripts draw, as JSON. The words and the ranking are made here, by the code that makes them
// for every other format, so the scripts only lay out. It is no public format.
std::string view_json(const Report& report);

}  // namespace coalcheck::report
