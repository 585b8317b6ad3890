// coalcheck.json: the launches that a project checks in CI. docs/ci.md has the format.
#pragma once

#include "launch/kernel/plan.h"

namespace coalcheck::launch {

// A launch's limits, from the file's `fail_above` and `fail_slowdown`.
struct Budget {
  std::optional<double> excess_percent;
  std::optional<double> slowdown;
};

struct Checks {
  std::optional<std::string> arch;  // As --arch takes it.
  std::vector<KernelPlan> plans;    // One for each file and set of flags.
  std::vector<Budget> budgets;      // One for each point of the plans, in order.
};

// Paths in the file are relative to its folder. Throws BadInput.
Checks load_checks(const std::string& path);

}  // namespace coalcheck::launch
