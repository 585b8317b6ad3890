#include "report/times.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "report/wording/phrases.h"
#include "types/names.h"
#include "types/result_time.h"

namespace coalcheck::report {
namespace {

constexpr double kLeastMovingShare = 0.02;  // For a line to be listed.

KernelRow row_for(const Result& result) {
  if (!result.library_kernel || !result.operator_call) return {title(result), "", &result};
  const OperatorCall& call = *result.operator_call;
  return {call.name.empty() ? result.name : call.name,
          call.stack.empty() ? "" : without_folders(to_string(call.stack.front())), &result};
}

}  // namespace

std::vector<KernelRow> time_by_kernel(const Report& report) {
  const auto loss = [](const Result& result) {
    return std::pair(totals({&result, 1}).lost_ns, total_ns(result));
  };
  std::vector<KernelRow> rows;
  std::map<std::string, size_t> places;
  for (const Result& result : report.results) {
    const KernelRow own = row_for(result);
    const std::string key = report.kind != Report::Kind::program ? std::to_string(rows.size())
                            : result.library_kernel              ? own.name + own.line
                                                                 : result.name + result.symbol;
    const auto [place, is_new] = places.emplace(key, rows.size());
    if (is_new) rows.push_back(own);
    KernelRow& row = rows[place->second];
    if (loss(result) > loss(*row.worst)) row.worst = &result;
    row.sum.add(result);
    row.measured &= result.kernel_time.has_value();
  }
  std::ranges::stable_sort(rows, std::greater{}, [](const KernelRow& row) {
    return std::pair(row.sum.lost_ns, row.sum.elapsed_ns);
  });
  return rows;
}

const char* DataMovement::Line::pass() const {
  return backward_share == 0 ? "forward" : backward_share == share ? "backward" : "both";
}

std::string DataMovement::sentence() const {
  return fmt::format(
      "Copies, casts, fills and other kernels that only move data take {} of the time in kernels:",
      percent(share));
}

DataMovement data_movement(const Report& report) {
  const double all_ns = totals(report.results).elapsed_ns;
  DataMovement movement;
  std::map<std::tuple<SourceLine, std::string>, DataMovement::Line> by_line;
  for (const Result& result : report.results) {
    if (!result.only_moves_data || !result.operator_call || result.operator_call->stack.empty()) continue;
    const OperatorCall& call = *result.operator_call;
    const double share = ratio(total_ns(result), all_ns);
    DataMovement::Line& line = by_line[{call.stack.front(), call.name}];
    line = {&call, line.share + share, line.backward_share + (call.backward.empty() ? 0 : share)};
    movement.share += share;
  }
  for (const auto& [place, line] : by_line) {
    if (line.share > kLeastMovingShare) movement.lines.push_back(line);
  }
  std::ranges::stable_sort(movement.lines, std::greater{}, &DataMovement::Line::share);
  return movement;
}

}  // namespace coalcheck::report
