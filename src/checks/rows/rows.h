// From single instructions to the rows of a result.
#pragma once

#include <optional>
#include <vector>

#include "checks/diagnosis.h"
#include "checks/rows/explanation.h"

namespace coalcheck::checks {

// The conclusion about one measured access.
struct Judged {
  const Subject* subject = nullptr;
  Verdict verdict = Verdict::not_judged;
  std::optional<Explanation> explanation;  // Unset if it is fine, or no sample shows why it isn't.
  std::optional<evidence::Reuse> reuse;
  SourceLine place;                    // The line that it belongs to.
  const Request* shown = nullptr;      // The sample to draw. Null if there is none.
  std::optional<SwappedAxes> swapped;  // Set if exchanging two axes of the launch would coalesce it.

  std::optional<Cause> cause() const { return explanation ? explanation->cause : std::nullopt; }
  // Null unless its lanes show that kind of evidence.
  template <class Kind>
  const Kind* shows() const {
    return explanation ? std::get_if<Kind>(&explanation->evidence) : nullptr;
  }
};

// Merges the accesses of one line that are alike in identity, verdict and cause, and sorts the rows: global
// before shared, and worst first. A row has the cause and the sample of its worst member. `judged` is in
// the order of the launch's accesses.
//
// Without line information, each copy that unrolling made would be a row. A trace's wasteful copies are
// therefore merged if their evidence is the same.
std::vector<Access> to_rows(const std::vector<Judged>& judged);

// What the worst member of one of those rows showed.
Observations::Row observations_of(const Access& row, const std::vector<Judged>& judged);

}  // namespace coalcheck::checks
