// Groups of neighbouring lanes take short runs at regular distances, which fill their sectors only in part.
#pragma once

#include "checks/check.h"

namespace coalcheck::checks {

struct PackedRecords {};  // Several lanes share each record, as in a block of quantised weights.
struct Fragment {};       // The runs are the layout of a tensor core's operand.
struct Runs {};           // Any other.

void check_runs(Stretches& use, Diagnosis& diagnosis);

}  // namespace coalcheck::checks
