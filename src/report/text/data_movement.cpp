// The lines of a Python program that spend their time moving data, however well that is coalesced.
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "report/text/sections.h"
#include "report/wording/entries.h"
#include "report/wording/phrases.h"
#include "support/lists.h"
#include "types/result_time.h"

namespace coalcheck::report {
namespace {

constexpr double kLeastShare = 0.02;  // For a row.

struct Mover {
  const OperatorCall* call = nullptr;
  double ns = 0;
  double backward_ns = 0;
};

}  // namespace

void write_data_movement(Page& page, const Report& report, size_t top) {
  std::map<std::tuple<SourceLine, std::string>, Mover> by_line;
  double all_ns = 0;
  double moving_ns = 0;
  for (const Result& result : report.results) {
    all_ns += total_ns(result);
    if (!result.only_moves_data || !result.operator_call || result.operator_call->stack.empty()) continue;
    const OperatorCall& call = *result.operator_call;
    Mover& mover = by_line[{call.stack.front(), call.name}];
    mover = {&call, mover.ns + total_ns(result),
             mover.backward_ns + (call.backward.empty() ? 0 : total_ns(result))};
    moving_ns += total_ns(result);
  }
  std::vector<Mover> movers = transformed(by_line, [](const auto& each) { return each.second; });
  std::erase_if(movers, [&](const Mover& mover) { return mover.ns <= kLeastShare * all_ns; });
  if (movers.empty()) return;
  std::ranges::stable_sort(movers, std::greater{}, &Mover::ns);
  Table table{{right("share"), left("operator"), left("line"), left("pass")}};
  for (const Mover& mover : std::span(movers).first(std::min(top, movers.size()))) {
    const char* pass = mover.backward_ns == 0          ? "forward"
                       : mover.backward_ns == mover.ns ? "backward"
                                                       : "both";
    table.rows.push_back(
        {{percent(mover.ns / all_ns)}, {mover.call->name}, {frame_text(mover.call->stack.front())}, {pass}});
  }
  page.gap();
  page.paragraph(fmt::format(
      "Copies, casts, fills and other kernels that only move data take {} of the time in kernels:",
      percent(moving_ns / all_ns)));
  page.table(table);
}

}  // namespace coalcheck::report
