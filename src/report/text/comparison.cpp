// Results side by side, a row each: a pattern's variants, or a sweep.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "report/text/sections.h"
#include "report/text/story.h"
#include "report/wording/entries.h"
#include "report/wording/estimates.h"
#include "report/wording/phrases.h"
#include "report/wording/summary.h"

namespace coalcheck::report {
namespace {

constexpr std::array kOps = {Op::load, Op::store, Op::atomic};

// What the results have in common decides the columns.
struct SweepTraits {
  bool with_names = false;
  bool with_labels = false;
  bool with_sizes = false;  // Transactions and their sizes, in place of sectors.
  bool with_small_launches = false;
  std::set<std::string> baselines;

  explicit SweepTraits(const Report& report) {
    for (const Result& result : report.results) {
      with_names |= result.name != report.results[0].name;
      with_labels |= result.label != report.results[0].label;
      with_sizes |= !counts_sectors(result.arch);
      with_small_launches |= result.estimate && !result.estimate->fills_gpu;
      if (result.timing && result.timing->time_vs_baseline) baselines.insert(result.timing->baseline);
    }
  }
};

std::vector<Column> columns(const Report& report) {
  std::vector<Column> all = {left("kernel"), left("label")};
  for (const std::string& name : report.swept) {
    const bool is_number =
        parameter_text(report.results[0], name).find_first_not_of("-0123456789") == std::string::npos;
    all.push_back(is_number ? right(name) : left(name));
  }
  for (const Op op : kOps) all.insert(all.end(), {{std::string(name_of(op))}, {"minimum"}});
  all.insert(all.end(), {right("efficiency"), right("estimate"), right("slowdown"), right("GB/s"),
                         right("median"), right("time"), left("verdict")});
  return all;
}

std::pair<std::string, std::string> cost_and_minimum(const Result& result, Op op, bool with_sizes) {
  const Traffic traffic = traffic_of(result, op);
  if (traffic.requests == 0) return {};
  if (with_sizes) {
    return {transaction_sizes(traffic),
            fmt::format("{:.0f} B", ratio(traffic.ideal_bytes, traffic.requests))};
  }
  const Cost each = cost(traffic, Space::global, result.arch);
  return {decimal(each.actual), decimal(each.minimum)};
}

std::vector<Cell> row_of(const Report& report, const Result& result, const SweepTraits& traits) {
  std::vector<Cell> row = {{traits.with_names ? result.name : ""}, {traits.with_labels ? result.label : ""}};
  for (const std::string& name : report.swept) row.push_back({parameter_text(result, name)});
  for (const Op op : kOps) {
    const auto [actual, minimum] = cost_and_minimum(result, op, traits.with_sizes);
    row.insert(row.end(), {actual, minimum});
  }
  const bool is_judged = result.verdict == Verdict::coalesced || result.verdict == Verdict::uncoalesced;
  row.push_back({is_judged ? percent(1 - totals({&result, 1}).excess_share()) : "?"});
  const std::optional<Estimate>& estimate = result.estimate;
  const char* doubted = estimate && estimate->doubt ? "?" : "";
  row.push_back({estimate ? rough_duration(scaled_ns(*estimate)) + doubted : ""});
  row.push_back({estimate ? factor(estimate->slowdown) + doubted : ""});
  const std::optional<Timing>& timing = result.timing;
  const bool has_baseline = timing && timing->time_vs_baseline;
  row.push_back({timing ? gigabytes(timing->useful_bytes_per_second) : ""});
  row.push_back({timing && traits.baselines.empty() ? duration(timing->median_ns) : ""});
  row.push_back({has_baseline ? decimal(*timing->time_vs_baseline) + "×" : ""});
  row.push_back({verdict_text(result), tone(result.verdict, estimate ? estimate->slowdown : 0)});
  return row;
}

std::string legend(const Report& report, const SweepTraits& traits) {
  std::string text = traits.with_sizes ? "Transactions per request, as count × bytes, beside their minimum."
                                       : "Sectors per request, beside their minimum.";
  if (const std::string gpus = estimated_gpus(report.results); !gpus.empty()) {
    text += fmt::format(" The estimate is for {}, and the slowdown is against the same launch mended.", gpus);
  }
  if (traits.with_small_launches) {
    text += " A launch too small to fill the GPU gets its share of the time of a grid that does.";
  }
  if (traits.baselines.empty()) return text;
  return fmt::format("{} Measured: GB/s is of useful data, and time is against {} on equal work.", text,
                     traits.baselines.size() == 1 ? *traits.baselines.begin() : "each row's baseline");
}

// Each variant has its own story. A sweep has one for each cause, told by its worst point.
std::vector<Entry> stories(const Report& report) {
  std::set<std::pair<std::string, std::string_view>> told;
  std::vector<Entry> entries = rank_each(report.results);
  std::erase_if(entries, [&](const Entry& entry) {
    return !told.emplace(entry.result->name + parameter_text(*entry.result, "variant"), rule_of(entry))
                .second;
  });
  return entries;
}

}  // namespace

void write_comparison(Page& page, const Report& report, const TextStyle& style) {
  const Totals all = totals(report.results);
  write_verdict(page, all.verdict, all.worst_slowdown, headline(report));
  const SweepTraits traits(report);
  page.paragraph(legend(report, traits));
  Table table{columns(report)};
  for (const Result& result : report.results) table.rows.push_back(row_of(report, result, traits));
  page.table(table);

  Storyteller teller(page, report, style);
  const std::vector<Entry> entries = stories(report);
  for (const Entry& entry : std::span(entries).first(std::min(style.listed(), entries.size()))) {
    const std::string gain = entry.gain() ? factor(*entry.gain()) + "  " : "";
    const std::string line = fmt::format("{}{}  {}", gain, title(*entry.result), summary(entry));
    teller.has_room_for(entry) ? teller.tell(entry, line, "", "") : teller.mention(entry, line);
  }
  page.gap();
  for (const std::string& caveat : doubts(report.results)) page.paragraph(caveat);
  write_limits(page, report, report.results, style);
}

}  // namespace coalcheck::report
