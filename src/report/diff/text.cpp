#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "report/diff/diff.h"
#include "report/page.h"
#include "report/wording/estimates.h"
#include "report/wording/phrases.h"
#include "support/lists.h"

namespace coalcheck::report {
namespace {

using Kind = Change::Kind;

constexpr size_t kMostTimesListed = 10;  // Those that changed are always listed.

Cell kind_cell(Kind kind) {
  const std::array cells = {Cell("regressed", Tone::bad),
                            Cell("not compared", Tone::doubtful),
                            Cell("accepted"),
                            Cell("outweighed"),
                            Cell("improved", Tone::good),
                            Cell("gone"),
                            Cell("unchanged")};
  return cells.at(static_cast<size_t>(kind));
}

Cell kind_cell(TimeChange::Kind kind) {
  const std::array cells = {
      Cell("slower", Tone::bad), Cell("less judged", Tone::bad), Cell("not compared", Tone::doubtful),
      Cell("accepted"),          Cell("faster", Tone::good),     Cell("no change")};
  return cells.at(static_cast<size_t>(kind));
}

// "measured to be 3.5× slower". Empty if no time has changed.
std::string time_answer(const Diff& diff) {
  const size_t slower = diff.count(TimeChange::Kind::slower);
  const size_t faster = diff.count(TimeChange::Kind::faster);
  if (const size_t unsure = diff.count(TimeChange::Kind::less_judged);
      unsure != 0 && slower + diff.count(Kind::regressed) == 0) {
    return fmt::format("the time of {} can no longer be judged", count(unsure, "launch", "launches"));
  }
  if (slower + faster == 0) return "";
  const auto is_sure = [](const TimeChange& time) {
    return time.measured || time.kind == TimeChange::Kind::same;
  };
  const char* how = std::ranges::all_of(diff.times, is_sure) ? "measured" : "estimated";
  if (diff.times.size() == 1) return fmt::format("{} to be {}", how, diff.times[0].what);
  return fmt::format("of {} {}, {} {} to be slower and {} faster", diff.times.size(),
                     diff.by_call ? "calls" : "launches", count(slower, "is", "are"), how, faster);
}

void write_answer(Page& page, const Diff& diff) {
  if (!diff.gaps.empty()) {
    return page.heading({"INCOMPLETE", Tone::bad}, list(transformed(diff.gaps, &Gap::reason)));
  }
  std::vector<std::string> tallies;
  for (const Kind kind : {Kind::regressed, Kind::improved, Kind::unknown, Kind::accepted, Kind::outweighed,
                          Kind::gone, Kind::unchanged}) {
    if (const size_t n = diff.count(kind)) tallies.push_back(fmt::format("{} {}", n, kind_cell(kind).text));
  }
  const bool improved = diff.count(Kind::improved) + diff.count(TimeChange::Kind::faster) != 0;
  const Cell answer = diff.regressed() ? Cell{"REGRESSED", Tone::bad}
                      : improved       ? Cell{"IMPROVED", Tone::good}
                                       : Cell{"NO REGRESSION", Tone::strong};
  const std::string times = time_answer(diff);
  if (diff.changes.empty() && !diff.times.empty()) {
    return page.heading(answer, times.empty() ? "no time has changed clearly" : times);
  }
  page.heading(answer, fmt::format("{}{}of {}, {}", times, times.empty() ? "" : "; ",
                                   count(diff.changes.size(), "access", "accesses"), list(tallies)));
}

void write_times(Page& page, const Diff& diff) {
  Table table{{left("time"), left("kernel"), right("before"), right("after"), left("source"), left("now")}};
  for (const TimeChange& time : diff.times) {
    const bool is_news = time.kind != TimeChange::Kind::same && time.kind != TimeChange::Kind::unknown;
    if (!is_news && table.rows.size() >= kMostTimesListed) continue;
    const auto shown = time.measured ? duration : rough_duration;
    const std::string source = time.measured ? "measured" : "estimated";
    table.rows.push_back({kind_cell(time.kind), time.kernel, time.before_ns > 0 ? shown(time.before_ns) : "-",
                          shown(time.after_ns), source, time.what});
  }
  if (table.rows.size() < diff.times.size()) {
    table.footnote =
        fmt::format("and {} more, with no change or not compared", diff.times.size() - table.rows.size());
  }
  page.table(table);
}

void write_changes(Page& page, const Diff& diff) {
  Table table{{left("change"), left("kernel"), left("line"), left("access"), right("before"), right("after"),
               left("now")}};
  for (const Change& change : diff.changes) {
    if (change.kind == Kind::unchanged) continue;
    table.rows.push_back({kind_cell(change.kind), change.kernel, change.place, change.subject, change.before,
                          change.after, change.what});
  }
  page.table(table);
  if (table.rows.empty()) return;
  page.paragraph(
      "Figures are the cost of a request over its minimum: sectors, or wavefronts in shared memory.");
}

}  // namespace

std::string to_text(const Diff& diff, bool colour) {
  Page page(colour);
  write_answer(page, diff);
  write_times(page, diff);
  write_changes(page, diff);
  page.gap();
  for (const std::string& note : diff.notes) page.paragraph(note);
  return page.take();
}

}  // namespace coalcheck::report
