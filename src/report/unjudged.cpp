#include "report/unjudged.h"

#include <fmt/format.h>

#include <algorithm>

#include "report/wording/phrases.h"
#include "support/text.h"
#include "types/names.h"
#include "types/omission_kind.h"

namespace coalcheck::report {
namespace {

using Level = Unjudged::Level;

bool is_judged(const Access& access) {
  return access.verdict == Verdict::coalesced || access.verdict == Verdict::uncoalesced ||
         access.verdict == Verdict::conflict_free || access.verdict == Verdict::bank_conflict;
}

void add_omissions(const Result& result, std::vector<Unjudged>& found) {
  for (const Omission& omission : result.not_judged) {
    if (!may_hide_cost(omission)) continue;
    const std::string place = omission.source.line == 0 ? "" : " at " + to_string(omission.source);
    found.push_back({Level::accesses, fmt::format("the {}{} was not judged{}", omission.what, place,
                                                  place.empty() ? "" : ": accept it with a comment")});
  }
}

void add_unreached(const Result& result, std::vector<Unjudged>& found) {
  const auto unreached = std::ranges::count_if(result.unreached, may_hide_cost);
  if (unreached == 0) return;
  const std::string missed = count(unreached, "access", "accesses") + " never ran";
  found.push_back({Level::accesses, result.branches_depend_on.empty()
                                        ? missed + " in the blocks that were counted: give --exact"
                                        : fmt::format("{}, behind branches that depend on data: give {}",
                                                      missed, data_flags(result.branches_depend_on))});
}

}  // namespace

ExitCode ending_of(const Report& report) {
  if (report.interrupted) return ExitCode::interrupted;
  if (report.program && report.program->failure) return ExitCode::program_failed;
  return report.program && report.program->refusal ? ExitCode::cannot_measure : ExitCode::ok;
}

// The hardware lays local memory out, so it has no excess, and the estimate prices its traffic.
bool may_hide_cost(const Omission& omission) {
  return !omission.accepted && omission.kind != OmissionKind::local_memory &&
         omission.kind != OmissionKind::no_access;
}

std::set<Level> parse_levels(std::string_view list) {
  std::set<Level> levels;
  for (const std::string_view word : split(list, ',')) {
    const auto level = from_name<Level>(word);
    if (!level) throw BadInput("--accept-unjudged takes processes, launches or accesses, not '{}'", word);
    levels.insert(*level);
  }
  return levels;
}

std::string unfinished_processes(const ProgramRun& run) {
  const bool one = run.processes_unfinished == 1;
  return fmt::format("{} {} not followed to the end: {} killed, left through _exit, or still running",
                     count(run.processes_unfinished, "process", "processes"), one ? "was" : "were",
                     one ? "it was" : "they were");
}

std::vector<Unjudged> unjudged_in(const ProgramRun& run) {
  std::vector<Unjudged> found;
  if (run.processes_unfinished > 0) found.push_back({Level::processes, unfinished_processes(run)});
  const uint64_t settled = run.launches_counted + run.launches_left_out;
  if (settled < run.launches_seen) {
    const uint64_t missed = run.launches_seen - settled;
    found.push_back({Level::launches,
                     fmt::format("{} of {} {} not counted: {}", missed,
                                 count(run.launches_seen, "launch", "launches"), missed == 1 ? "was" : "were",
                                 run.budget_percent ? "give --launches all" : "the report's notes say why")});
  }
  return found;
}

std::vector<Unjudged> unjudged_in(const Result& result) {
  std::vector<Unjudged> found;
  // On the CPU, what a sample of the blocks may have missed is known, and is among the unreached.
  if (result.coverage.one_block_in > 1) {
    found.push_back({Level::launches, "only a sample of its blocks was counted: give --launches all"});
  }
  for (const Access& access : result.accesses) {
    if (access.accepted || is_judged(access)) continue;
    const std::string why = access.missing_data.empty()
                                ? "was not judged"
                                : "depends on data: give " + data_flags(access.missing_data);
    found.push_back({Level::accesses, fmt::format("the {} at {} {}", subject(access), place(access), why)});
  }
  add_omissions(result, found);
  add_unreached(result, found);
  return found;
}

}  // namespace coalcheck::report
