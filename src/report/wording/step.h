// The words for a program's step, and for where its savings come from.
#pragma once

#include <string>
#include <vector>

#include "report/formats.h"
#include "types/result.h"

namespace coalcheck::report {

// For a report that goes by steps.
std::string step_headline(const Report& report);
std::vector<std::string> step_grounds(const Report& report, Detail detail);
// For another.
std::string step_sentence(const Step& step);

// "The savings are estimated for an H100."
std::string source_of_savings(const Report& report, bool has_savings);

}  // namespace coalcheck::report
