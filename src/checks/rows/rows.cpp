#include "checks/rows/rows.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <tuple>

#include "report/wording/rows.h"
#include "support/lists.h"
#include "types/access_id.h"

namespace coalcheck::checks {
namespace {

using RowKey = std::tuple<AccessId, Verdict, std::optional<Cause>, bool, std::optional<Evidence>>;

bool merges_by_evidence(const Judged& judged) {
  const MeasuredAccess& access = judged.subject->access;
  return judged.subject->launch.via == Via::trace && access.source.line == 0 && access.instruction_offset &&
         judged.cause();
}

RowKey row_key(const Judged& judged) {
  const MeasuredAccess& access = judged.subject->access;
  AccessId id = id_of(access).of_whole_line();
  std::optional<Evidence> evidence;
  if (judged.explanation && merges_by_evidence(judged)) {
    id.instruction_offset.reset();
    evidence = judged.explanation->evidence;
  }
  return {std::move(id), judged.verdict, judged.cause(), access.pinned_host, std::move(evidence)};
}

// Greater is worse.
auto badness(Space space, Verdict verdict, const Traffic& traffic) {
  const bool unknown = verdict == Verdict::depends_on_data;
  return std::tuple(space == Space::global,
                    unknown ? 0 : traffic.excess_bytes() + traffic.excess_wavefronts(), unknown);
}

Access start_row(const Judged& judged) {
  const MeasuredAccess& access = judged.subject->access;
  Access row{.source = judged.place,
             .instruction_offset = access.instruction_offset,
             .buffer = access.buffer,
             .op = access.op,
             .space = access.space,
             .width_bytes = access.width_bytes,
             .pinned_host = access.pinned_host,
             .verdict = judged.verdict,
             .cause = judged.cause()};
  if (!access.callers.empty()) row.stack = id_of(access).stack;
  if (judged.shown != nullptr) row.samples = {*judged.shown};
  if (judged.reuse) row.reuse = report::describe(*judged.reuse);
  if (judged.explanation) {
    row.fix = judged.explanation->fix;
    row.evidence = report::describe(judged.explanation->evidence, row, judged.subject->launch.arch);
    if (!access.missing_data.empty()) row.advice = report::ask_for_data(access.missing_data);
  }
  return row;
}

void name_range_of_offsets(const std::vector<Judged>& judged, Access& row) {
  const auto offset_of = [&](uint32_t index) {
    return judged[index].subject->access.instruction_offset.value_or(0);
  };
  const auto [first, last] = std::ranges::minmax(row.measured, {}, offset_of);
  row.instruction_offset = offset_of(first);
  row.evidence += report::describe_sum(row.measured.size(), offset_of(last));
}

}  // namespace

std::vector<Access> to_rows(const std::vector<Judged>& judged) {
  std::vector<uint32_t> worst_first(judged.size());
  std::iota(worst_first.begin(), worst_first.end(), 0);
  std::ranges::stable_sort(worst_first, std::ranges::greater{}, [&](uint32_t index) {
    const MeasuredAccess& access = judged[index].subject->access;
    return badness(access.space, judged[index].verdict, access.traffic);
  });

  std::vector<Access> rows;
  std::map<RowKey, size_t> row_of;
  for (const uint32_t index : worst_first) {
    const auto [entry, is_new] = row_of.try_emplace(row_key(judged[index]), rows.size());
    if (is_new) rows.push_back(start_row(judged[index]));
    Access& row = rows[entry->second];
    row.traffic += judged[index].subject->access.traffic;
    add_each_new(row.missing_data, judged[index].subject->access.missing_data);
    row.measured.push_back(index);
  }
  for (Access& row : rows) {
    std::ranges::sort(row.measured);
    if (row.measured.size() > 1 && merges_by_evidence(judged[row.measured.front()])) {
      name_range_of_offsets(judged, row);
    }
  }
  std::ranges::stable_sort(rows, std::ranges::greater{},
                           [](const Access& row) { return badness(row.space, row.verdict, row.traffic); });
  rows.shrink_to_fit();  // A sweep keeps 100,000 results.
  return rows;
}

}  // namespace coalcheck::checks
