// Decides whether a report passes. A pass must be earned: all that ran or could have must be judged and
// within the limits, or else accepted. report/unjudged.h lists what wasn't judged.
#pragma once

#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "report/unjudged.h"
#include "support/error.h"
#include "types/result.h"

namespace coalcheck::api {

// What a result may not exceed. With no limit set, there is no gate.
struct Limits {
  // Of the bytes that it moves. Accepted accesses count on neither side.
  std::optional<double> excess_percent;
  // How many times slower than it need be it is estimated to be, leaving out accepted findings.
  std::optional<double> slowdown;
  // What may go unjudged, as --accept-unjudged names it.
  std::set<report::Unjudged::Level> accepted;

  bool any() const { return excess_percent || slowdown; }
};

// Why `result` fails: a phrase for each reason, and none if it passes.
std::vector<std::string> gate_failures(const Result& result, const Limits& limits);

struct Conclusion {
  ExitCode code = ExitCode::ok;
  std::vector<std::string> reasons;  // Empty only if `code` is ok. Those about a result name it.
};

// The first that applies: the run was interrupted, its program failed, nothing was counted, the gate fails.
Conclusion conclude(const Report& report, const Limits& limits = {});
// The same, with limits for each result.
Conclusion conclude_each(const Report& report, std::span<const Limits> limits);
// For a saved report that is shown again. How its run ended then matters only if there is a gate.
Conclusion conclude_saved(const Report& report, const Limits& limits);

inline bool counted_nothing(const Result& result) { return result.accesses.empty(); }

}  // namespace coalcheck::api
