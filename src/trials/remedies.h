// Tries the remedies of a launch's findings, each alone and then the best ones together.
#pragma once

#include "trials/slowdown.h"
#include "trials/trials.h"
#include "types/result.h"

namespace coalcheck::trials {

// The streams of the finding's rows, in the order of the rows.
std::vector<uint32_t> streams_of(const Finding& finding, const Result& result,
                                 const timing::Recording& recording);

// Fills in the gain and the promised counts of one remedy. Returns nothing if it can't be applied, or makes
// an access outside the finding worse. `counted_share` is the part of one launch that the result's counts
// cover.
std::optional<Trial> try_remedy(Remedy& remedy, const Proposal& proposal, const Trials& trials,
                                double counted_share);

// Fills in each finding's gain, and what each remedy would do. Drops the remedies that gain nothing or make
// another access worse, and the findings that were only suspicions. Returns what the rest gain
// together. A costly access that no remedy cures counts too, with the gain of having no excess.
Mended try_remedies(std::vector<Proposal>& proposals, const Result& result, const Trials& trials);

}  // namespace coalcheck::trials
