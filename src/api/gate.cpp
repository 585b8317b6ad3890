#include "api/gate.h"

#include <fmt/format.h>

#include <algorithm>
#include <cassert>
#include <cmath>
#include <limits>
#include <map>

#include "report/ranking.h"
#include "report/wording/estimates.h"
#include "report/wording/phrases.h"
#include "types/names.h"

namespace coalcheck::api {
namespace {

Conclusion require_counts(const Report& report) {
  if (!std::ranges::all_of(report.results, counted_nothing)) return {};
  return {ExitCode::cannot_measure, {"nothing was counted"}};
}

// What a launch's accesses to global memory come to, without those that are accepted or can't be judged.
struct Judged {
  double excess_bytes = 0;
  double moved_bytes = 0;
  double table_bytes = 0;  // Of those, by loads that take one sector a request, as from a table of weights.
  const Access* worst = nullptr;  // The one with the most excess.

  explicit Judged(const Result& result) {
    for (const Access& access : result.accesses) {
      if (access.space != Space::global || access.accepted || access.verdict == Verdict::depends_on_data) {
        continue;
      }
      const Traffic& traffic = access.traffic;
      if (worst == nullptr || traffic.excess_bytes() > worst->traffic.excess_bytes()) worst = &access;
      excess_bytes += static_cast<double>(traffic.excess_bytes());
      moved_bytes += static_cast<double>(traffic.moved_bytes());
      if (access.op == Op::load && traffic.sectors <= traffic.requests) {
        table_bytes += static_cast<double>(traffic.ideal_bytes);
      }
    }
  }
};

// The bytes that are only a small table read again and again, if they are most of the traffic. L1 serves
// them, so they would hide the excess of the accesses that really move data. No table is larger than all that
// the launch touches.
double rereads_that_dilute(const Result& result, const Judged& judged) {
  if (!result.estimate || result.estimate->distinct_bytes == 0) return 0;
  const double reread_bytes =
      judged.table_bytes - static_cast<double>(result.estimate->distinct_bytes) / result.coverage.scale();
  return !in_program(result) && 2 * reread_bytes > judged.moved_bytes ? reread_bytes : 0;
}

void check_excess(const Result& result, double limit_percent, std::vector<std::string>& failures) {
  const Judged judged(result);
  const double reread_bytes = rereads_that_dilute(result, judged);
  const double moved_bytes = judged.moved_bytes - reread_bytes;
  if (judged.excess_bytes * 100 <= limit_percent * moved_bytes) return;
  // A harmless access fails this gate too, and the report may not have named it.
  const bool has_line = (in_program(result) || !result.launch.empty()) && judged.worst->source.line != 0;
  failures.push_back(fmt::format("{}{:.4g}% of the bytes moved are excess, above the limit of {}%{}",
                                 reread_bytes > 0 ? "leaving out repeated reads of a small table, " : "",
                                 100 * judged.excess_bytes / moved_bytes, limit_percent,
                                 has_line ? ". The worst line is " + report::place(*judged.worst) : ""));
}

// The most that the findings without a gain could add to the slowdown: what mending them would gain if the
// flagged accesses were all that took time.
double most_untried_gain(const Result& result) {
  std::map<Space, double> flagged, untried;
  for (const report::Entry& entry : report::rank_each({&result, 1})) {
    if (entry.accepted() || entry.lacks_data()) continue;
    const Traffic traffic = entry.traffic();
    const uint64_t total = entry.space() == Space::global ? traffic.moved_bytes() : traffic.wavefronts;
    flagged[entry.space()] += static_cast<double>(total) * result.coverage.scale();
    if (entry.gain()) continue;
    if (entry.excess == 0) return std::numeric_limits<double>::infinity();  // Its cost is not one of traffic.
    untried[entry.space()] += entry.excess;
  }
  double gain = 1;
  for (const auto& [space, excess] : untried) {
    gain = std::max(gain, flagged[space] / (flagged[space] - excess));
  }
  return gain;
}

void check_slowdown(const Result& result, double limit, std::vector<std::string>& failures) {
  if (!result.estimate) {
    if (!counted_nothing(result)) {
      failures.emplace_back("it has no estimate, so its slowdown can't be judged");
    }
    return;
  }
  const Estimate& estimate = *result.estimate;
  if (estimate.unaccepted_slowdown > limit) {
    const int digits =
        std::max(3, 1 + static_cast<int>(std::log10(estimate.unaccepted_slowdown + 1)));  // No exponent.
    failures.push_back(
        fmt::format("estimated for {}, it is {:.{}g}× slower than it need be, above the limit of {}×",
                    report::gpu_name(estimate), estimate.unaccepted_slowdown, digits, limit));
  } else if (estimate.unaccepted_slowdown * most_untried_gain(result) > limit) {
    failures.push_back(fmt::format(
        "the gain of some findings is unknown, and they may take it above the limit of {}×", limit));
  }
}

// Where the estimate is known to leave out what decides the slowdown.
std::vector<report::Unjudged> unknown_times(const Result& result) {
  constexpr auto kLevel = report::Unjudged::Level::accesses;
  std::vector<report::Unjudged> unknown;
  if (result.estimate && result.estimate->doubt == Doubt::missing_data &&
      !result.branches_depend_on.empty() && result.unreached.empty()) {
    unknown.push_back({kLevel, "its time depends on data: give " + data_flags(result.branches_depend_on)});
  }
  for (const Access& access : result.accesses) {
    if (!access.pinned_host || access.accepted || access.verdict != Verdict::uncoalesced) continue;
    unknown.push_back(
        {kLevel, fmt::format("the {} at {} is uncoalesced in pinned host memory, whose cost is unknown",
                             report::subject(access), report::place(access))});
  }
  return unknown;
}

void add_unaccepted(const std::vector<report::Unjudged>& unjudged, const Limits& limits,
                    std::vector<std::string>& failures) {
  for (const report::Unjudged& each : unjudged) {
    if (limits.any() && !limits.accepted.contains(each.level)) failures.push_back(each.reason);
  }
}

}  // namespace

std::vector<std::string> gate_failures(const Result& result, const Limits& limits) {
  std::vector<std::string> failures;
  add_unaccepted(report::unjudged_in(result), limits, failures);
  if (limits.excess_percent) check_excess(result, *limits.excess_percent, failures);
  if (limits.slowdown) {
    check_slowdown(result, *limits.slowdown, failures);
    add_unaccepted(unknown_times(result), limits, failures);
  }
  return failures;
}

Conclusion conclude_each(const Report& report, std::span<const Limits> limits) {
  assert(limits.size() == report.results.size());
  const ExitCode ending = report::ending_of(report);
  if (ending == ExitCode::interrupted) return {ending, {"interrupted; the report has what was finished"}};
  if (ending == ExitCode::program_failed) return {ending, {"the program " + *report.program->failure}};
  if (ending == ExitCode::cannot_measure) return {ending, {*report.program->refusal}};
  if (Conclusion empty = require_counts(report); empty.code != ExitCode::ok) return empty;

  Conclusion conclusion;
  if (report.program) {
    add_unaccepted(report::unjudged_in(*report.program), limits.front(), conclusion.reasons);
  }
  for (size_t index = 0; index < report.results.size(); ++index) {
    const Result& result = report.results[index];
    std::vector<std::string> failures = gate_failures(result, limits[index]);
    // A program may well have kernels that touch no memory. A launch that was asked for by name should.
    if (limits[index].any() && counted_nothing(result) && report.kind != Report::Kind::program) {
      failures.emplace_back("nothing was counted");
    }
    for (const std::string& failure : failures) {
      conclusion.reasons.push_back(fmt::format("{}: {}", report::title(result), failure));
    }
  }
  if (!conclusion.reasons.empty()) conclusion.code = ExitCode::gate_failed;
  return conclusion;
}

Conclusion conclude(const Report& report, const Limits& limits) {
  return conclude_each(report, std::vector(report.results.size(), limits));
}

Conclusion conclude_saved(const Report& report, const Limits& limits) {
  return limits.any() ? conclude(report, limits) : require_counts(report);
}

}  // namespace coalcheck::api
