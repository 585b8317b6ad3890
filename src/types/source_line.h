// A place in the source of a kernel.
#pragma once

#include <compare>
#include <cstdint>
#include <string>

namespace coalcheck {

struct SourceLine {
  std::string file;     // Relative to the working directory where it lies below it. Empty if unknown.
  uint32_t line = 0;    // From 1. Zero without line information.
  uint32_t column = 0;  // From 1. Zero if unknown.

  auto operator<=>(const SourceLine&) const = default;
};

}  // namespace coalcheck
