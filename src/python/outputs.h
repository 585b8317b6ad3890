// A profiler's report in each form that Python offers.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "api/gate.h"

namespace coalcheck::python {

class Profiler;

// `format` is "text", "html", "json", or "autotune" for the JSON of the tunings.
std::string render(const Profiler& profiler, std::string_view format, std::optional<size_t> top,
                   std::vector<std::string> command);

// Why the report fails, a line for each reason. Empty if it passes. With no limit, no excess is allowed, as
// for `coalcheck check`.
std::string check(const Profiler& profiler, api::Limits limits);

}  // namespace coalcheck::python
