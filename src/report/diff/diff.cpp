#include "report/diff/diff.h"

#include <algorithm>

#include "model/names.h"
#include "report/diff/accesses.h"
#include "report/diff/calls.h"
#include "report/diff/times.h"
#include "report/estimates.h"
#include "report/summary.h"
#include "report/wording.h"
#include "support/error.h"

namespace coalcheck::report {
namespace {

void add_notes(Diff& diff, const Report& report, std::string_view side) {
  if (is_unfinished(report)) {
    diff.notes.push_back(fmt::format("{}: the run did not finish, so its report is incomplete.", side));
  }
  diff.notes.push_back(fmt::format("{}: {}", side, provenance(report)));
}

bool same_cost(const Change& change) {
  return change.kind == Change::Kind::unchanged && change.before != "-";
}

// A clear change in a launch's time outweighs the accesses that changed the other way. A gain in speed says
// nothing, though, if part of the launch can no longer be judged.
void weigh(TimeChange& time, std::vector<Change>& changes) {
  for (Change& change : changes) {
    if (time.kind == TimeChange::Kind::slower && change.kind == Change::Kind::improved) {
      change.kind = Change::Kind::outweighed;
    }
  }
  if (time.kind != TimeChange::Kind::faster) return;
  const auto is_blind = [](const Change& change) {
    return change.kind == Change::Kind::regressed && !change.in_cost;
  };
  if (std::ranges::any_of(changes, is_blind)) {
    time.kind = TimeChange::Kind::unknown;
    time.what = "less of it could be judged";
    return;
  }
  for (Change& change : changes) {
    if (change.kind == Change::Kind::regressed) change.kind = Change::Kind::outweighed;
  }
}

}  // namespace

size_t Diff::count(Change::Kind kind) const { return std::ranges::count(changes, kind, &Change::kind); }

size_t Diff::count(TimeChange::Kind kind) const { return std::ranges::count(times, kind, &TimeChange::kind); }

Diff compare(const Report& before, const Report& after, double tolerance_percent) {
  if (before.kind != after.kind) {
    throw BadInput("cannot compare the report of a {} with that of a {}", name_of(before.kind),
                   name_of(after.kind));
  }
  Diff diff;
  diff.by_call = std::ranges::any_of(before.results, &Result::library_kernel) &&
                 std::ranges::any_of(after.results, &Result::library_kernel);
  if (diff.by_call) diff.times = compare_calls(before, after, tolerance_percent);
  for (const Counterparts& launch : match_launches(before, after)) {
    if (diff.by_call && (launch.after.empty() ? launch.before : launch.after).front()->library_kernel) {
      continue;
    }
    std::vector<Change> changes = compare_accesses(before, after, launch, tolerance_percent);
    if (auto time = compare_times(launch, std::ranges::all_of(changes, same_cost), tolerance_percent)) {
      weigh(*time, changes);
      diff.times.push_back(std::move(*time));
    }
    std::ranges::move(changes, std::back_inserter(diff.changes));
  }
  if (diff.times.empty() && !(estimated_gpus(before.results) + estimated_gpus(after.results)).empty()) {
    diff.notes.emplace_back(
        "Times were not compared: that takes estimates for the same GPU in both reports.");
  }
  std::ranges::stable_sort(diff.times, {}, &TimeChange::kind);
  std::ranges::stable_sort(diff.changes, {}, &Change::kind);
  add_notes(diff, before, "Before");
  add_notes(diff, after, "After");
  return diff;
}

}  // namespace coalcheck::report
