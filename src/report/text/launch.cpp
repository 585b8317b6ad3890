// One launch in full: a pattern, or a user's kernel.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "report/text/picture.h"
#include "report/text/sections.h"
#include "report/text/story.h"
#include "report/wording/entries.h"
#include "report/wording/phrases.h"
#include "report/wording/summary.h"

namespace coalcheck::report {
namespace {

constexpr size_t kLabelColumns = 10;

// A pattern's accesses go by their buffers, unless that leaves two alike.
bool needs_places(const Report& report, const Result& result) {
  std::set<std::string> subjects;
  for (const Access& access : result.accesses) subjects.insert(subject(access));
  return report.kind != Report::Kind::pattern || subjects.size() < result.accesses.size();
}

Table access_table(const Result& result, Space space, bool with_places) {
  const bool global = space == Space::global;
  const bool with_sizes = global && !counts_sectors(result.arch);
  Table table{{left("line"), left(global ? "access" : fmt::format("{} access", name_of(space))),
               right("width"), right("requests"), right("transactions"),
               right(fmt::format("{}/request", cost({}, space, result.arch).unit)), right("minimum"),
               right("efficiency"), left("verdict")}};
  for (const Access& access : result.accesses) {
    if (access.space != space) continue;
    const Cost each = cost(access.traffic, space, result.arch);
    // Counts from zeros that stood in for the data would only mislead.
    const auto known = [&](const std::string& text) {
      return Cell{access.verdict == Verdict::depends_on_data ? "?" : text};
    };
    const std::string requests = with_places ? std::to_string(access.traffic.requests) : "";
    const Cell sizes = with_sizes ? known(transaction_sizes(access.traffic)) : Cell();
    table.rows.push_back({with_places ? short_place(access) : "", access_label(access),
                          fmt::format("{} B", access.width_bytes), requests, sizes,
                          known(decimal(each.actual)), known(decimal(each.minimum)),
                          known(percent(each.efficiency())), verdict_cell(access)});
  }
  return table;
}

// Where findings sum up the accesses, a long table is cut short, so that it doesn't push them off the screen.
void write_accesses(Page& page, const Report& report, const Result& result, const TextStyle& style) {
  for (const Space space : {Space::global, Space::shared, Space::constant}) {
    Table table = access_table(result, space, needs_places(report, result));
    const size_t rows = table.rows.size();
    if (result.estimate && rows > style.listed() + 1) {
      table.rows.resize(style.listed());
      table.footnote = fmt::format("and {} more; --top {} lists all", rows - style.listed(), rows);
    }
    page.table(table);
  }
}

// Without findings, a pattern's load and store often have one story, which is then told once.
std::vector<Entry> distinct_stories(std::vector<Entry> entries) {
  std::set<std::pair<std::string, std::vector<std::string>>> told;
  std::erase_if(entries, [&](const Entry& entry) {
    return entry.finding == nullptr &&
           !told.emplace(verdict_text(*entry.access), draw_request(*entry.access)).second;
  });
  return entries;
}

void write_findings(Page& page, const Report& report, const Result& result, const TextStyle& style) {
  const bool is_pattern = report.kind == Report::Kind::pattern;
  std::vector<Entry> entries = rank_each({&result, 1});
  if (is_pattern) entries = distinct_stories(std::move(entries));
  // A pattern is run to see what it does, so it is spelled out even where it is harmless, and drawn where it
  // is fine.
  const TextStyle in_full{.top = style.spelled_out()};
  Storyteller teller(page, report, is_pattern ? in_full : style);
  page.gap();
  if (is_pattern && entries.size() == 1 && entries[0].access != nullptr && !entries[0].gain()) {
    return teller.explain(entries[0], "");
  }
  if (is_pattern && entries.empty() && !result.accesses.empty()) teller.draw(result, result.accesses[0]);
  const double moved_bytes = totals({&result, 1}).moved_bytes;
  for (size_t index = 0; index < std::min(style.listed(), entries.size()); ++index) {
    const Entry& entry = entries[index];
    const std::string numbered = fmt::format("{}. {}", index + 1, entry_line(entry));
    if (teller.has_room_for(entry)) {
      teller.tell(entry, numbered, "", is_pattern ? "" : weight(entry, moved_bytes, "kernel"));
    } else {
      teller.mention(entry, entry.harmless ? entry_line(entry) : numbered);
    }
  }
  if (entries.size() > style.listed() || teller.left_some_out()) {
    page.line(fmt::format("--top {0} spells out all {0} findings.", entries.size()), Tone::faint);
  }
}

void write_measurements(Page& page, const Result& result) {
  page.gap();
  std::string_view previous;
  for (const Measurement& measurement : measurements(result)) {
    page.labelled(measurement.label == previous ? "" : measurement.label, measurement.text, kLabelColumns);
    previous = measurement.label;
  }
}

}  // namespace

void write_launch(Page& page, const Report& report, const Result& result, const TextStyle& style) {
  const bool is_pattern = report.kind == Report::Kind::pattern;
  write_verdict(page, result.verdict, totals({&result, 1}).worst_slowdown, headline(result));
  // Among several launches, the line as it was typed tells which this is.
  const bool shows_line = report.results.size() > 1 && !result.launch.empty();
  if (!is_pattern) page.line(shows_line ? result.launch : launch_shape(result), Tone::faint);
  for (const std::string& sentence : grounds(result)) page.paragraph(sentence);
  // The counts are the point of a pattern. For a user's kernel, what to change comes first.
  if (is_pattern) write_accesses(page, report, result, style);
  write_findings(page, report, result, style);
  if (!is_pattern) write_accesses(page, report, result, style);
  write_measurements(page, result);
  write_limits(page, report, {&result, 1}, style);
}

}  // namespace coalcheck::report
