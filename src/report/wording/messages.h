// A report as messages that each stand alone, for the formats that tools show beside the source.
#pragma once

#include <string>
#include <vector>

#include "report/formats.h"
#include "report/ranking.h"

namespace coalcheck::report {

// The kernel, the verdict with its figures, the gain, the evidence and the fix. A harmless entry has only the
// first three.
std::string message(const Entry& entry);

// Only the kernel, the cause with its figures, and the gain.
std::string short_message(const Entry& entry);

struct Remark {
  SourceLine source;  // Empty where it is about no one line.
  std::string text;
};

// All that is not a finding, each said once: omissions, caveats, and in full also where the figures came
// from.
std::vector<Remark> remarks(const Report& report, Detail detail);

}  // namespace coalcheck::report
