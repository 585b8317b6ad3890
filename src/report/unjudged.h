// All that ran or could have, and was neither judged nor accepted. Every gate starts from this list.
//
// The code names what counts as judged, and lists everything else. So a new kind of gap fails gates until
// someone gives a reason why it needn't.
#pragma once

#include <array>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "support/error.h"
#include "types/result.h"

namespace coalcheck::report {

struct Unjudged {
  enum class Level { processes, launches, accesses };

  Level level;
  std::string reason;  // A phrase, with what to do about it where there is something.
};

// The processes and launches that no result stands for.
std::vector<Unjudged> unjudged_in(const ProgramRun& run);
std::vector<Unjudged> unjudged_in(const Result& result);

// The exit code of a run that was interrupted, whose program failed, or that the CPU refused. Otherwise `ok`.
ExitCode ending_of(const Report& report);

// False if it is accepted, or of a kind that needs no judging.
bool may_hide_cost(const Omission& omission);

// From names with commas between. Throws BadInput.
std::set<Unjudged::Level> parse_levels(std::string_view list);

// "1 process was not followed to the end: …"
std::string unfinished_processes(const ProgramRun& run);

}  // namespace coalcheck::report

namespace coalcheck {
template <>
inline constexpr std::array kNames<report::Unjudged::Level> = {"processes", "launches", "accesses"};
}
