#pragma once

#include "source/source_files.h"
#include "types/result.h"

namespace coalcheck {

// Copies the source around each access into `report.sources`, marks the accesses that a comment accepts, and
// adds a note for each such comment that has no effect: see accept_comments.h. Files that can't be read are
// passed over.
void attach_sources(Report& report, const SourceLookup& lookup = {});

}  // namespace coalcheck
