// The words for what `compare` found.
#pragma once

#include <array>
#include <string>

#include "types/result.h"

namespace coalcheck::report {

// What follows the verdict: "flip: 4,192,256 of 4,194,304 elements of 'out'".
std::string headline(const Comparison& comparison);

// The first element that differs, as a line for each version.
std::array<std::string, 2> values(const Difference& difference);
std::string count_of(const Difference& difference);  // "3 of 64 elements of 'out'"

// Each of these is whole sentences, and may be empty.
std::string describe(const Hazard& hazard);
std::string rounding_text(const Comparison& comparison);
std::string inputs_text(const Comparison& comparison);
std::string speed_text(const Comparison& comparison);

}  // namespace coalcheck::report
