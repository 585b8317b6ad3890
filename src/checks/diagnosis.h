// What the checks concluded, as data. Results carry it through the trials, and report/wording turns it into
// sentences at the end. It is never saved.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "checks/all.h"
#include "checks/rows/evidence.h"
#include "checks/situation.h"
#include "types/access.h"
#include "types/finding.h"
#include "types/language.h"

namespace coalcheck::checks {

// Of one finding.
struct Diagnosis {
  Cause cause = Cause::unknown;
  Seen seen;
  Situation situation;
  // The most promising first. The finding gets copies, which the trials reorder or drop.
  std::vector<Remedy> proposed;
  Language language = Language::cuda;

  // These are for the findings of lane checks, whose rows get the first proposed remedy as their advice.
  bool advises_rows = false;
  std::optional<Fix> fix;               // Replaces each row's own.
  std::optional<triton::Block> triton;  // Set if the remedies are in Triton's terms.

  // Appends a remedy, and works out from its kind and edits whether it changes the data's layout.
  Remedy& propose(RemedyKind kind, std::vector<Edit> edits);
  const Remedy* find_proposed(RemedyKind kind) const;
};

// A finding with the diagnosis's cause, buffers and remedies, and no location or rows yet.
Finding to_finding(Diagnosis diagnosis);

// Of one result.
struct Observations {
  struct Row {
    std::optional<Evidence> lanes;
    std::optional<evidence::Reuse> reuse;
    std::optional<uint64_t> last_offset;  // Of the last instruction, if the row sums several with no line.
  };
  std::vector<Row> rows;  // In the order of the result's.
  Language language = Language::cuda;
  std::map<uint32_t, Diagnosis> narrow_operands;  // By row: Triton's narrow loads that may feed tl.dot.
};

}  // namespace coalcheck::checks
