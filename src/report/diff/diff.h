// Compares two reports, to tell whether a change to the code made it worse. It looks at each launch's
// estimated time for its work, and at each access. Accesses are compared by their cost per request, so the
// problem size may differ. They are matched by their source text and buffer, so lines may have moved. The
// time taken is linear in the size of the reports, but for sorting.
#pragma once

#include <string>
#include <vector>

#include "support/error.h"
#include "types/result.h"

namespace coalcheck::report {

// What became of one access, in words.
struct Change {
  // In the order in which they are shown. Only `regressed` fails a diff.
  enum class Kind {
    regressed,
    unknown,     // It can't be judged on one side or on both.
    accepted,    // It would be one of the above, but a comment accepts it.
    outweighed,  // Its cost changed one way, and its launch's time clearly the other.
    improved,
    gone,  // Only the earlier report has it. It may have been removed, or it may just not have run.
    unchanged,
  };
  Kind kind = Kind::unchanged;
  std::string kernel;
  std::string place;    // "scale.cu:6"
  std::string subject;  // "load from 'in'"
  std::string before;   // "4.00/4.00", "?" if it can't be judged, "-" if it isn't there.
  std::string after;
  std::string what;      // "uncoalesced: strided", "narrowed from 16 B to 4 B"
  bool in_cost = false;  // It can be judged now, so a regression is one of cost and not of what is known.
};

// What became of the time of one launch.
struct TimeChange {
  // In the order in which they are shown. The first two fail a diff.
  enum class Kind {
    slower,       // By more than its work explains.
    less_judged,  // The later estimate has a doubt, and the earlier had none.
    unknown,      // An estimate has a doubt, or the two can't be compared.
    accepted,     // Slower, through findings that comments accept.
    faster,
    same,  // For its work.
  };
  Kind kind = Kind::same;
  std::string kernel;
  double before_ns = 0;
  double after_ns = 0;
  bool measured = false;  // Otherwise the times are estimates.
  std::string what;       // "3.5× slower", "4.1× slower, for 4.0× the work"
};

// A reason why the reports as wholes can't pass.
struct Gap {
  ExitCode code = ExitCode::gate_failed;
  std::string reason;  // "the later program exited with status 3"
};

struct Diff {
  std::vector<Gap> gaps;
  std::vector<TimeChange> times;  // One for every launch with an estimate on both sides, ordered by kind.
  std::vector<Change> changes;    // One for every access, ordered by kind.
  std::vector<std::string> notes;
  bool by_call = false;  // The times are mostly those of PyTorch's calls.

  size_t count(Change::Kind kind) const;
  size_t count(TimeChange::Kind kind) const;
  bool regressed() const;
  ExitCode exit_code() const;
};

// An access whose verdict stays has changed if its cost, relative to its minimum, moved by more than
// `tolerance_percent`. Throws BadInput if the reports are of different kinds.
Diff compare(const Report& before, const Report& after, double tolerance_percent);

std::string to_text(const Diff& diff, bool colour);

}  // namespace coalcheck::report
