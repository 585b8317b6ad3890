#include "cli/gate.h"

#include <fmt/format.h>

#include "model/names.h"
#include "report/wording.h"

namespace coalcheck::cli {

std::vector<std::string> gate_failures(const Result& result, double budget_percent) {
  std::vector<std::string> failures;
  Traffic judged;
  for (const Access& access : result.accesses) {
    if (access.space != Space::global || access.accepted) continue;
    if (access.verdict == Verdict::depends_on_data) {
      failures.push_back(fmt::format("the {} at {} depends on data: give {}", report::subject(access),
                                     report::place(access), data_flags(access.missing_data)));
    } else {
      judged += access.traffic;
    }
  }
  const auto excess = static_cast<double>(judged.excess_bytes());
  const auto moved = static_cast<double>(judged.moved_bytes());
  if (excess * 100 > budget_percent * moved) {
    failures.push_back(fmt::format("{:.4g}% of the bytes moved are excess, above the limit of {}%",
                                   100 * excess / moved, budget_percent));
  }
  if (!result.unreached.empty() && !result.branches_depend_on.empty()) {
    failures.push_back(fmt::format("{} never ran, behind branches that depend on data: give {}",
                                   report::count(result.unreached.size(), "access", "accesses"),
                                   data_flags(result.branches_depend_on)));
  }
  return failures;
}

}  // namespace coalcheck::cli
