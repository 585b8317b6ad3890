#include "report/diff/gaps.h"

#include <fmt/format.h>

#include <algorithm>

#include "report/unjudged.h"
#include "report/wording/phrases.h"
#include "types/result_time.h"

namespace coalcheck::report {
namespace {

// With the code that the run itself ended with.
std::optional<Gap> unfinished(const Report& report, std::string_view which) {
  const ExitCode code = ending_of(report);
  if (code == ExitCode::ok) return std::nullopt;
  if (code == ExitCode::interrupted) return Gap{code, fmt::format("the {} run was interrupted", which)};
  const ProgramRun& run = *report.program;
  if (code == ExitCode::program_failed) {
    return Gap{code, fmt::format("the {} program {}", which, *run.failure)};
  }
  return Gap{code, fmt::format("the {} run did not finish: {}", which, *run.refusal)};
}

// Whether a program may have made launches that no result stands for.
bool leaves_launches_out(const Report& report) {
  uint64_t represented = 0;
  for (const Result& result : report.results) represented += launches_of(result);
  const auto tells_of_stop = [](const std::string& note) { return note.starts_with("--stop-after "); };
  return represented < report.program->launches_seen || std::ranges::any_of(report.notes, tells_of_stop);
}

// A kernel that is missing from a whole run was removed. One that is missing from a part may be in the rest.
std::optional<Gap> less_judged(const Report& before, const Report& after, size_t missing) {
  if (before.program && after.program) {
    if (after.program->processes_unfinished > before.program->processes_unfinished) {
      return Gap{ExitCode::gate_failed, "more processes of the later run did not finish"};
    }
    if (!leaves_launches_out(after) || (leaves_launches_out(before) && missing == 0)) return std::nullopt;
    return Gap{ExitCode::gate_failed, "the later run leaves out launches that the earlier one judged"};
  }
  if (missing == 0 || after.results.size() >= before.results.size()) return std::nullopt;
  return Gap{ExitCode::gate_failed, fmt::format("the later report lacks {} of the earlier one",
                                                count(missing, "launch", "launches"))};
}

}  // namespace

std::vector<Gap> find_gaps(const Report& before, const Report& after, size_t missing) {
  std::vector<Gap> gaps;
  for (const std::optional<Gap>& gap :
       {unfinished(after, "later"), unfinished(before, "earlier"), less_judged(before, after, missing)}) {
    if (gap) gaps.push_back(*gap);
  }
  return gaps;
}

}  // namespace coalcheck::report
