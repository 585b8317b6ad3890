#include "pipeline/program/summing.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "pipeline/program/short_name.h"
#include "report/wording/phrases.h"
#include "support/symbols.h"

namespace coalcheck::pipeline {

void share_out(uint64_t launches, std::span<Coverage* const> variants) {
  uint64_t counted_left = 0;
  for (const Coverage* variant : variants) counted_left += variant->counted;
  uint64_t launches_left = std::max(launches, counted_left);
  for (Coverage* variant : variants) {
    variant->total = std::llround(static_cast<double>(launches_left) * static_cast<double>(variant->counted) /
                                  static_cast<double>(counted_left));
    launches_left -= variant->total;
    counted_left -= variant->counted;
  }
}

void add_short_names(std::vector<Result>& results) {
  std::set<std::string> symbols;
  for (Result& result : results) {
    result.symbol = stable_symbol(result.symbol);
    symbols.insert(result.symbol);
  }
  const std::map<std::string, std::string> names = short_names(symbols);
  for (Result& result : results) {
    if (result.name.empty()) result.name = names.at(result.symbol);
  }
}

void name_and_rank(std::vector<Result>& results) {
  add_short_names(results);
  std::ranges::stable_sort(results, std::greater{}, [](const Result& result) {
    return static_cast<double>(result.global_traffic().excess_bytes()) * result.coverage.scale();
  });
}

void add_selection_notes(uint64_t unselected, uint64_t unrepresented, const inject::Selection& selection,
                         std::vector<std::string>& notes) {
  if (unselected > 0) {
    const std::string left_out = report::count(unselected, "launch", "launches");
    notes.push_back(selection.kernel.empty()
                        ? fmt::format("Left out {} of NCCL's kernels. --kernel . includes them.", left_out)
                        : fmt::format("--kernel '{}' left out {}.", selection.kernel, left_out));
  }
  if (unrepresented > 0) {
    notes.push_back(fmt::format(
        "The totals leave out {}, as none of the same kernel, launch shape and NVTX range was counted.",
        report::count(unrepresented, "launch", "launches")));
  }
}

}  // namespace coalcheck::pipeline
