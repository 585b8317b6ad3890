// A program: its findings ranked across kernels.
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <ranges>

#include "report/text/sections.h"
#include "report/text/story.h"
#include "report/times.h"
#include "report/wording/entries.h"
#include "report/wording/estimates.h"
#include "report/wording/phrases.h"
#include "report/wording/summary.h"
#include "support/text.h"
#include "types/result_time.h"

namespace coalcheck::report {
namespace {

constexpr size_t kTableNameBytes = 40;
constexpr size_t kTableOperandBytes = 48;
constexpr size_t kHeadingNameBytes = 200;

// Leaves out whole operands, as half a shape would mislead.
std::string first_operands(std::string_view operands) {
  if (operands.size() <= kTableOperandBytes) return std::string(operands);
  const size_t end = operands.rfind(']', kTableOperandBytes - 3);
  return end == std::string_view::npos ? shorten(operands, kTableOperandBytes)
                                       : fmt::format("{} …", operands.substr(0, end + 1));
}

std::string amount(double value, Space space) {
  return space == Space::global ? format_bytes(static_cast<uint64_t>(std::min(value, 0x1p63)))
                                : fmt::format("{:.0f}", value);
}

double sum_of(std::span<const Entry> entries, double Entry::*figure) {
  double sum = 0;
  for (const Entry& entry : entries) sum += entry.*figure;
  return sum;
}

// As when a script calls a model that a package defines.
bool share_one_line(std::span<const Entry> entries) {
  return entries.size() > 1 && std::ranges::all_of(entries, [&](const Entry& entry) {
           return entry.is_call() && entry.source() == entries.front().source();
         });
}

// The columns that end both rankings.
void add_place_columns(Table& table, std::span<const Entry> entries, bool by_module) {
  const bool calls = std::ranges::any_of(entries, &Entry::is_call);
  table.columns.insert(table.columns.end(),
                       {left(calls ? "operator" : "kernel"), left(by_module ? "module" : "line"),
                        left(calls ? "operands" : "access"), left("cause")});
}

void add_place_cells(std::vector<Cell>& cells, const Entry& entry, bool by_module) {
  cells.insert(cells.end(), {{shorten(culprit(entry), kTableNameBytes)},
                             {by_module ? shorten(entry.result->operator_call.value().module, kTableNameBytes)
                                        : without_folders(place(entry))},
                             {entry.access != nullptr && !entry.is_call() ? access_label(*entry.access)
                                                                          : first_operands(subject(entry))},
                             {cause_text(entry) + (entry.accepted() ? " (accepted)" : "")}});
}

std::string saving(const Totals& all, double ns) {
  return all.is_test_sized() ? percent(all.share_of_time(ns)) : rough_duration(ns);
}

// Savings don't add up, as each is for one change alone. So there is no total.
Table ranking_by_time(std::span<const Entry> entries, const Totals& all, size_t top) {
  Table table{{{"#"}, {all.step ? "saves a step" : "saves"}, {"share"}, {"gain"}}};
  if (all.is_test_sized()) table.columns = {{"#"}, {"saves"}, {"gain"}};
  const bool by_module = share_one_line(entries);
  add_place_columns(table, entries, by_module);
  const auto row = [&](const std::string& number, double ns) -> std::vector<Cell>& {
    std::vector<Cell>& cells = table.rows.emplace_back(std::vector<Cell>{{number}, {saving(all, ns)}});
    if (!all.is_test_sized()) cells.push_back({percent(all.share_of_time(ns))});
    return cells;
  };
  for (const Entry& entry : entries.first(std::min(top, entries.size()))) {
    std::vector<Cell>& cells = row(std::to_string(table.rows.size() + 1), entry.saved_ns);
    cells.push_back({factor(entry.gain().value_or(1))});
    add_place_cells(cells, entry, by_module);
  }
  if (entries.size() > top) {
    const double rest_ns = saved_by_all(entries.subspan(top));
    std::vector<Cell>& cells =
        row("", all.step ? std::min(rest_ns, all.step->ns - all.step->mended_ns) : rest_ns);
    cells.insert(cells.end(), {{}, {fmt::format("{} more", entries.size() - top), Tone::faint}});
  }
  return table;
}

Table ranking_by_excess(std::span<const Entry> entries, Space space, size_t top) {
  const bool global = space == Space::global;
  Table table{{right("#"), right(global ? "excess" : "excess wavefronts"), right("share"),
               right(global ? "sectors/request" : "per request"), right("minimum")}};
  const bool by_module = share_one_line(entries);
  add_place_columns(table, entries, by_module);
  const double total = sum_of(entries, &Entry::excess);
  const auto row = [&](const std::string& number, double excess) -> std::vector<Cell>& {
    return table.rows.emplace_back(
        std::vector<Cell>{{number}, {amount(excess, space)}, {percent(ratio(excess, total))}});
  };
  const auto add_sum = [&](std::span<const Entry> part, const std::string& label) {
    std::vector<Cell>& cells = row("", sum_of(part, &Entry::excess));
    cells.insert(cells.end(), {{}, {}, {label, Tone::faint}});
  };
  for (const Entry& entry : entries.first(std::min(top, entries.size()))) {
    const Cost each = cost(entry.traffic(), space, entry.result->arch);
    std::vector<Cell>& cells = row(std::to_string(table.rows.size() + 1), entry.excess);
    cells.insert(cells.end(), {{decimal(each.actual)}, {decimal(each.minimum)}});
    add_place_cells(cells, entry, by_module);
  }
  if (entries.size() > top) add_sum(entries.subspan(top), fmt::format("{} more", entries.size() - top));
  if (entries.size() > 1) add_sum(entries, "total");
  return table;
}

void tell_first(Storyteller& teller, std::span<const Entry> entries, const Totals& all,
                const TextStyle& style) {
  for (size_t index = 0; index < entries.size() && teller.has_room_for(entries[index]); ++index) {
    const Entry& entry = entries[index];
    const bool negligible =
        entry.gain() && !entry.accepted() && all.share_of_time(entry.saved_ns) < kNegligibleShare;
    if (negligible && index > 0 && !style.top) continue;
    const std::string saves =
        entry.gain() ? saving(all, entry.saved_ns) + (all.step ? " a step, " : ", ") : "";
    teller.tell(entry, fmt::format("{}. {}{}", index + 1, saves, entry_line(entry)),
                launches_text(entry, shorten(entry.result->name, kHeadingNameBytes)),
                weight(entry, all.moved_bytes, "program"));
  }
}

// What limits a library's kernel is only guessed from its counts, and a change to its call reaches others. So
// its row has neither that nor a slowdown.
void add_diagnosis(std::vector<Cell>& cells, const Result& worst) {
  const std::vector<Entry> entries = rank_each({&worst, 1});
  const bool has_cause = !entries.empty() && !entries.front().harmless && !entries.front().accepted();
  const bool is_estimated = worst.estimate && !worst.library_kernel && worst.verdict != Verdict::not_judged;
  cells.insert(cells.end(), {{is_estimated ? factor(worst.estimate->slowdown) : ""},
                             {is_estimated ? std::string(part_name(worst.estimate->limit)) : ""},
                             {has_cause ? cause_text(entries.front()) : ""}});
}

// The longest first. Unless --top is given, negligible ones are only summed.
Table kernel_table(const Report& report, const TextStyle& style) {
  const Totals all = totals(report.results);
  if (all.elapsed_ns == 0) return {};
  const auto share = [&](const KernelRow& row) {
    return all.share_of_time(all.is_test_sized() ? row.sum.working_ns : row.sum.elapsed_ns);
  };
  std::vector<KernelRow> rows = time_by_kernel(report);
  std::ranges::stable_sort(rows, std::greater{}, share);
  const bool calls = std::ranges::any_of(report.results, &Result::library_kernel);
  Table table{{right("total time"), right(all.is_test_sized() ? "share at full size" : "share"),
               left(calls ? "operator" : "kernel"), left("line"), right("slowdown"), left("limited by"),
               left("main cause")}};
  const auto time = [](double ns, bool measured) { return Cell{(measured ? "" : "≈ ") + duration(ns)}; };
  double rest_ns = 0;
  double rest_share = 0;
  bool rest_measured = true;
  for (const KernelRow& row : rows) {
    const bool is_negligible = std::max(share(row), row.sum.elapsed_ns / all.elapsed_ns) < kNegligibleShare;
    if (table.rows.size() < style.listed() && (style.top || !is_negligible)) {
      table.rows.push_back({time(row.sum.elapsed_ns, row.measured),
                            {percent(share(row))},
                            {shorten(row.name, kTableNameBytes)},
                            {row.line}});
      add_diagnosis(table.rows.back(), *row.worst);
    } else {
      rest_ns += row.sum.elapsed_ns;
      rest_share += share(row);
      rest_measured &= row.measured;
    }
  }
  if (const size_t more = rows.size() - table.rows.size(); more > 0) {
    table.rows.push_back(
        {time(rest_ns, rest_measured), {percent(rest_share)}, {fmt::format("{} more", more), Tone::faint}});
  }
  return table;
}

// Unless they are asked for, they are only counted, and only where nothing else explains the verdict.
void write_harmless(Page& page, Storyteller& teller, std::span<const Entry> entries, bool are_alone,
                    const TextStyle& style) {
  page.gap();
  if (!style.top && style.detail == Detail::brief) {
    if (entries.empty() || !are_alone) return;
    return page.paragraph(
        fmt::format("{} next to nothing. --verbose lists {}.",
                    count(entries.size(), "harmless finding would gain", "harmless findings would each gain"),
                    entries.size() == 1 ? "it" : "them"));
  }
  for (const Entry& entry : entries | std::views::take(style.listed())) {
    const std::string line = entry_line(entry);
    if (teller.has_room_for(entry)) {
      teller.tell(entry, "Harmless, " + line,
                  launches_text(entry, shorten(entry.result->name, kHeadingNameBytes)), "");
    } else {
      teller.mention(entry, line);
    }
  }
  if (entries.size() > style.listed()) {
    page.line(fmt::format("and {} more that are harmless", entries.size() - style.listed()), Tone::faint);
  }
}

void write_data_movement(Page& page, const Report& report, size_t top) {
  const DataMovement movement = data_movement(report);
  if (movement.lines.empty()) return;
  Table table{{right("share"), left("operator"), left("line"), left("pass")}};
  for (const DataMovement::Line& line : movement.lines | std::views::take(top)) {
    table.rows.push_back(
        {{percent(line.share)}, {line.call->name}, {frame_text(line.call->stack.front())}, {line.pass()}});
  }
  page.gap();
  page.paragraph(movement.sentence());
  page.table(table);
}

Table range_table(const Report& report, size_t top) {
  std::map<std::string, Totals> by_range;
  for (const Result& result : report.results) by_range[result.nvtx_range].add(result);
  Table table{{left("NVTX range"), {"time"}, {"lost"}, {"moved"}, {"excess"}, {"efficiency"}}};
  if (by_range.size() == by_range.count("")) return table;

  std::vector<std::pair<std::string, Totals>> ranges(by_range.begin(), by_range.end());
  std::ranges::stable_sort(ranges, std::greater{}, [](const auto& range) {
    return std::pair(range.second.lost_ns, range.second.excess_bytes);
  });
  if (ranges.size() > top + 1) {
    for (size_t i = top + 1; i < ranges.size(); ++i) {
      for (double Totals::*figure :
           {&Totals::moved_bytes, &Totals::excess_bytes, &Totals::elapsed_ns, &Totals::lost_ns}) {
        ranges[top].second.*figure += ranges[i].second.*figure;
      }
    }
    ranges[top].first = fmt::format("{} more", ranges.size() - top);
    ranges.resize(top + 1);
  }
  for (const auto& [name, sum] : ranges) {
    table.rows.push_back({name.empty() ? "(outside any)" : shorten(name, kTableNameBytes),
                          sum.elapsed_ns > 0 ? duration(sum.elapsed_ns) : "",
                          sum.lost_ns > 0 ? rough_duration(sum.lost_ns) : "",
                          amount(sum.moved_bytes, Space::global), amount(sum.excess_bytes, Space::global),
                          percent(1 - sum.excess_share())});
  }
  return table;
}

}  // namespace

void write_program(Page& page, const Report& report, const TextStyle& style) {
  Totals all = totals(report.results);
  if (goes_by_step(report.results, report.step)) all.step = report.step;
  write_verdict(page, all.verdict, all.worst_slowdown, headline(report));
  for (const std::string& sentence : program_grounds(report, style.detail)) page.paragraph(sentence);

  std::vector<Entry> costly, harmless;
  std::map<Space, std::vector<Entry>> without_gains;
  for (const Entry& entry : rank(report.results)) {
    (entry.harmless ? harmless : entry.gain() ? costly : without_gains[entry.space()]).push_back(entry);
  }
  Storyteller teller(page, report, style);
  page.table(ranking_by_time(costly, all, style.listed()));
  tell_first(teller, costly, all, style);
  write_harmless(page, teller, harmless, costly.empty(), style);
  for (const auto& [space, entries] : without_gains) {
    if (space == Space::shared) {
      write_verdict(page, Verdict::bank_conflict, 0, "in shared memory");
    } else if (all.worst_slowdown != 0) {
      page.heading("Without an estimate");
    }
    page.table(ranking_by_excess(entries, space, style.listed()));
    Storyteller by_excess(page, report, style);
    tell_first(by_excess, entries, all, style);
  }
  page.table(kernel_table(report, style));
  write_data_movement(page, report, style.listed());
  page.table(range_table(report, style.listed()));
  write_limits(page, report, report.results, style);
}

}  // namespace coalcheck::report
