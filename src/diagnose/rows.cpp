#include "diagnose/rows.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "support/lists.h"

namespace coalcheck::diagnose {
namespace {

auto row_key(const Access& access) {
  // Without a line, an instruction's offset is all that locates it.
  const uint64_t offset = access.source.line == 0 ? access.instruction_offset.value_or(0) : 0;
  return std::tuple(access.source.file, access.source.line, offset, access.buffer, access.op, access.space,
                    access.width_bytes, access.verdict, access.cause, access.pinned_host);
}

void sort_worst_first(std::vector<Access>& accesses) {
  std::ranges::stable_sort(accesses, std::ranges::greater{}, [](const Access& access) {
    const bool unknown = access.verdict == Verdict::depends_on_data;
    const uint64_t excess = unknown ? 0 : access.traffic.excess_bytes() + access.traffic.excess_wavefronts();
    return std::tuple(access.space == Space::global, excess, unknown);
  });
}

}  // namespace

std::vector<Access> to_rows(std::vector<Access> accesses) {
  sort_worst_first(accesses);
  std::vector<Access> rows;
  std::map<decltype(row_key(Access{})), size_t> row_of;
  for (Access& access : accesses) {
    const auto [entry, is_new] = row_of.try_emplace(row_key(access), rows.size());
    if (is_new) {
      rows.push_back(std::move(access));
      continue;
    }
    Access& row = rows[entry->second];
    row.traffic += access.traffic;
    add_each_new(row.missing_data, access.missing_data);
  }
  sort_worst_first(rows);
  return rows;
}

}  // namespace coalcheck::diagnose
