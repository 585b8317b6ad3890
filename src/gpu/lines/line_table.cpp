#include "gpu/lines/line_table.h"

#include <algorithm>
#include <numeric>

namespace coalcheck::gpu {

LineTable::LineTable(Cubin parts) {
  table_ = run_line_program(parts);
  functions_ = std::move(parts.functions);
  rows_by_address_.resize(table_.rows.size());
  std::iota(rows_by_address_.begin(), rows_by_address_.end(), 0);
  // Of the rows at one address the last holds, and where one run of code ends the next may start.
  std::ranges::stable_sort(rows_by_address_, {}, [&](uint32_t index) {
    return std::pair(table_.rows[index].address, table_.rows[index].line != 0);
  });
}

std::vector<SourceLine> LineTable::chain(std::string_view function, uint64_t offset) const {
  const auto start = functions_.find(function);
  if (start == functions_.end()) return {};
  const CodeAddress address{start->second.section, start->second.offset + offset};
  const auto after = std::ranges::upper_bound(rows_by_address_, address, {},
                                              [&](uint32_t index) { return table_.rows[index].address; });
  if (after == rows_by_address_.begin() || table_.rows[after[-1]].address.section != address.section) {
    return {};
  }

  std::vector<SourceLine> lines;
  for (std::optional<uint32_t> index = after[-1]; index; index = table_.rows[*index].inlined_at) {
    const LineRow& row = table_.rows[*index];
    if (row.line != 0) lines.push_back({table_.files[row.file], row.line, row.column});
  }
  return lines;
}

UserLines LineTable::user_lines(std::string_view function, uint64_t offset,
                                const ReportedFile& reported_file) const {
  const std::vector<SourceLine> lines = chain(function, offset);
  std::vector<SourceLine> own;
  for (const SourceLine& source : lines) {
    std::string file = reported_file(source.file);
    if (!file.empty()) own.push_back({std::move(file), source.line, source.column});
  }
  if (own.empty()) return {lines.empty() ? SourceLine{} : lines.front()};
  return {own.front(), {own.begin() + 1, own.end()}};
}

}  // namespace coalcheck::gpu
