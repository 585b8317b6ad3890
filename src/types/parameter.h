// A setting that tells one result of a pattern or a sweep from another, such as a stride or a type.
#pragma once

#include <cstdint>
#include <string>
#include <variant>

namespace coalcheck {

using ParameterValue = std::variant<int64_t, bool, std::string>;

struct Parameter {
  std::string name;
  ParameterValue value;

  bool operator==(const Parameter&) const = default;
};

}  // namespace coalcheck
