// The sentences and code of a finding about the lanes of global or shared accesses.
#pragma once

#include <string>

#include "checks/situation.h"
#include "types/access.h"
#include "types/finding.h"

namespace coalcheck::report {

// The finding's evidence. Where one row says it all, that is the evidence of `worst`.
std::string describe(const Situation& situation, const Access& worst);

// The remedy with its kind, words, code, price and edits. It has not been tried yet.
Remedy to_remedy(const Proposal& proposal, const Situation& situation);

// The advice for the rows of a finding that has no remedy. Empty where the cause is unknown.
std::string no_remedy(const Situation& situation, Cause cause);

}  // namespace coalcheck::report
