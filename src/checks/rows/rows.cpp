#include "checks/rows/rows.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <tuple>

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

auto badness(const Judged& judged) {
  return badness(judged.subject->access.space, judged.verdict, judged.subject->access.traffic);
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
  if (judged.explanation) row.fix = judged.explanation->fix;
  return row;
}

// The first and the last instruction of a row that sums several without a source line.
std::optional<std::pair<uint64_t, uint64_t>> summed_offsets(const Access& row,
                                                            const std::vector<Judged>& judged) {
  if (row.measured.size() < 2 || !merges_by_evidence(judged[row.measured.front()])) return std::nullopt;
  const auto offset_of = [&](uint32_t index) {
    return judged[index].subject->access.instruction_offset.value_or(0);
  };
  const auto [first, last] = std::ranges::minmax(row.measured, {}, offset_of);
  return std::pair(offset_of(first), offset_of(last));
}

}  // namespace

std::vector<Access> to_rows(const std::vector<Judged>& judged) {
  std::vector<uint32_t> worst_first(judged.size());
  std::iota(worst_first.begin(), worst_first.end(), 0);
  std::ranges::stable_sort(worst_first, std::ranges::greater{},
                           [&](uint32_t index) { return badness(judged[index]); });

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
    if (const auto offsets = summed_offsets(row, judged)) row.instruction_offset = offsets->first;
  }
  std::ranges::stable_sort(rows, std::ranges::greater{},
                           [](const Access& row) { return badness(row.space, row.verdict, row.traffic); });
  rows.shrink_to_fit();  // A sweep keeps 100,000 results.
  return rows;
}

Observations::Row observations_of(const Access& row, const std::vector<Judged>& judged) {
  const Judged& worst =
      judged[std::ranges::max(row.measured, {}, [&](uint32_t index) { return badness(judged[index]); })];
  Observations::Row seen{.reuse = worst.reuse};
  if (worst.explanation) seen.lanes = worst.explanation->evidence;
  if (const auto offsets = summed_offsets(row, judged)) seen.last_offset = offsets->second;
  return seen;
}

}  // namespace coalcheck::checks
