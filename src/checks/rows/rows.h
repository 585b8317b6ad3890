// From single instructions to the rows of a result.
#pragma once

#include <optional>
#include <vector>

#include "checks/rows/explanation.h"

namespace coalcheck::checks {

// The conclusion about one measured access.
struct Judged {
  const Subject* subject = nullptr;
  Verdict verdict = Verdict::not_judged;
  std::optional<Explanation> explanation;  // Unset if it is fine, or no sample shows why it isn't.
  std::optional<evidence::Reuse> reuse;
  SourceLine place;                // The line that it belongs to.
  const Request* shown = nullptr;  // The sample to draw. Null if there is none.

  std::optional<Cause> cause() const { return explanation ? explanation->cause : std::nullopt; }
};

// Merges the accesses of one line that are alike in identity, verdict and cause, and sorts the rows: global
// before shared, and worst first. A row has the sentences and the sample of its worst member. `judged` is in
// the order of the launch's accesses.
//
// Without line information, each copy that unrolling made would be a row. A trace's wasteful copies are
// therefore merged if their evidence is the same.
std::vector<Access> to_rows(const std::vector<Judged>& judged);

}  // namespace coalcheck::checks
