// What limits a report's answer. A caveat that stands on every report is read by nobody, so the brief form
// has only those that change what the reader does next. Gates don't depend on these words: see
// report/unjudged.h.
#pragma once

#include <string>
#include <vector>

#include "report/formats.h"
#include "types/result.h"

namespace coalcheck::report {

// Of one result, as sentences: sampling, branches on missing data, and its notes.
std::vector<std::string> caveats(const Result& result, Detail detail);
// Of the report as a whole.
std::vector<std::string> caveats(const Report& report, Detail detail);

// How to get a patch, if `fix` could mend a finding that matters. Otherwise empty.
std::string pointer_to_fix(const Report& report);

// Those of a result's `not_judged` that a report tells of.
std::vector<Omission> told_omissions(const Report& report, const Result& result, Detail detail);

}  // namespace coalcheck::report
