// Tries the remedies of a launch's findings, each alone and then the best ones together.
#pragma once

#include "checks/candidates.h"
#include "trials/slowdown.h"
#include "trials/trials.h"
#include "types/result.h"

namespace coalcheck::trials {

using checks::Candidate;

// Fills in the gain and the promised counts of one remedy. Returns nothing if it can't be applied, or makes
// an access outside the finding worse. `counted_share` is the part of one launch that the result's counts
// cover.
std::optional<Trial> try_remedy(Remedy& remedy, const Candidate& candidate, const Trials& trials,
                                double counted_share);

// Fills in each finding's gain, and what each remedy would do. Drops the remedies that gain nothing or make
// another access worse, and the findings that were only suspicions. Returns what the rest gain
// together. A costly access that no remedy cures counts too, with the gain of having no excess.
Mended try_remedies(std::vector<Candidate>& candidates, const Result& result, const Trials& trials);

}  // namespace coalcheck::trials
