// Works out which results of two reports stand for the same launch.
#pragma once

#include <optional>
#include <vector>

#include "types/result.h"

namespace coalcheck::report {

// Results that are compared as one: a launch, a point of a sweep, or all launches of a program's kernel. One
// side is empty if only the other report has it.
struct Counterparts {
  std::vector<const Result*> before, after;

  // Unset unless both sides have a hash of their code.
  std::optional<bool> has_same_code() const;
};

// Every result of either report is in at least one of them.
std::vector<Counterparts> match_launches(const Report& before, const Report& after);

}  // namespace coalcheck::report
