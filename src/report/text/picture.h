#pragma once

#include <string>
#include <vector>

#include "types/result.h"

namespace coalcheck::report {

// The access's first sample request, a row of text per sector, or per pass over the banks of shared memory.
// Like rows fold into one, and a long picture is cut short. Empty where addresses aren't known.
std::vector<std::string> draw_request(const Access& access);

}  // namespace coalcheck::report
