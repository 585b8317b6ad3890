// Why one request costs more than its minimum. Checks of whole groups of accesses start from this.
#pragma once

#include <optional>

#include "checks/rows/evidence.h"
#include "checks/rows/subject.h"
#include "types/access.h"

namespace coalcheck::checks {

struct Explanation {
  std::optional<Cause> cause;
  Evidence evidence;
  Fix fix;
  uint64_t row_bytes = 0;  // The pitch that `fix.pitch_bytes` would replace.
};

// Each of these returns nothing unless the request is of its kind. They are tried in this order.

// It breaks one of the stricter rules of compute capability 1.0 and 1.1.
std::optional<Explanation> explain_strict_rules(const Subject& subject, const LaneMap& map);
// Its lanes take neighbouring elements.
std::optional<Explanation> explain_consecutive(const Subject& subject, const LaneMap& map);
// Its lanes are evenly spaced.
std::optional<Explanation> explain_spaced(const Subject& subject, const LaneMap& map);
Explanation explain_scattered(const Subject& subject, const LaneMap& map);

Explanation explain_bank_conflict(const Subject& subject, const LaneMap& map);

// Who else uses the bytes that the request moves in vain. Unset if nobody is seen to.
std::optional<evidence::Reuse> find_reuse(const Subject& subject, const Request& request, Cause cause);

}  // namespace coalcheck::checks
