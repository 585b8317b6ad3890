#include "checks/diagnosis.h"

#include <algorithm>

namespace coalcheck::checks {

Remedy& Diagnosis::propose(RemedyKind kind, std::vector<Edit> edits) {
  using enum RemedyKind;
  const bool moves_data = kind == split_fields || kind == pack || kind == transpose || kind == sort ||
                          find_edit<edit::Pad>(edits) != nullptr || find_edit<edit::Shift>(edits) != nullptr;
  return proposed.emplace_back(Remedy{.kind = kind,
                                      .changes_layout = moves_data && situation.space == Space::global,
                                      .edits = std::move(edits)});
}

const Remedy* Diagnosis::find_proposed(RemedyKind kind) const {
  const auto found = std::ranges::find(proposed, kind, &Remedy::kind);
  return found == proposed.end() ? nullptr : &*found;
}

Finding to_finding(Diagnosis diagnosis) {
  Finding finding{.cause = diagnosis.cause,
                  .buffer = diagnosis.situation.buffer,
                  .other_buffers = diagnosis.situation.other_buffers,
                  .remedies = diagnosis.proposed};
  finding.diagnosis = std::make_shared<const Diagnosis>(std::move(diagnosis));
  return finding;
}

}  // namespace coalcheck::checks
