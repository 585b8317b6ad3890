// From rows to findings: one for each thing to change.
#pragma once

#include <span>
#include <vector>

#include "checks/rows/rows.h"
#include "types/finding.h"

namespace coalcheck::checks {

// Groups the wasteful rows by buffer and by the lane check that applies, checks each group, and joins the
// groups that the same change mends. Every wasteful row ends up in exactly one finding, and accepted rows
// never share one with others. The findings are in the order of their worst rows.
std::vector<Finding> findings_of(std::span<const Judged> judged, std::vector<Access>& rows,
                                 const SourceFacts& source, Language language);

}  // namespace coalcheck::checks
