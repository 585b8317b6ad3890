// Gathers all findings of a launch for the trials: those of the launch checks, and those of its rows.
#pragma once

#include "checks/launch.h"
#include "checks/source_facts.h"
#include "types/result.h"

namespace coalcheck::checks {

// A finding whose remedies are yet to be tried.
struct Candidate {
  Finding finding;
  std::vector<uint32_t> streams;     // Those of the recording that its remedies edit.
  bool only_if_costly = false;       // Drop it unless a remedy gains enough.
  bool may_take_more_work = false;   // No other finding already asks for fewer threads that do more.
  bool is_out_of_reach = false;      // The code is not the user's to change.
  bool costs_without_remedy = true;  // False for Triton, which chooses the layouts itself.
};

// Runs the launch checks. `result` comes from `judge`, and its findings are included.
std::vector<Candidate> candidates_of(Launch launch, const Result& result, const SourceFacts& source);

}  // namespace coalcheck::checks
