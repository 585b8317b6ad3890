#include "profile/program/results.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "diagnose/judge.h"
#include "profile/program/fold.h"
#include "profile/program/short_name.h"
#include "support/lists.h"

namespace coalcheck::profile {
namespace {

using inject::Journal;

constexpr std::pair<inject::Caveat, const char*> kCaveats[] = {
    {inject::kTableFull,
     "The kernel has more memory instructions than its table holds, so some were not counted. --via counters "
     "has no such limit."},
    {inject::kSamplesDropped,
     "There was no room for some sample requests. The counts are complete, but causes may be missing or less "
     "exact."},
    {inject::kGridsVary,
     "The kernel ran with many grids, so this row also holds others of about the size shown."},
    {inject::kUnlikeLaunches,
     "The kernel's launches differ in many ways, so this row holds unlike ones. Causes are those of the "
     "first."},
    {inject::kSummedLaunches,
     "CUPTI summed launches of this kernel that ran together or in one graph, and which may differ in shape "
     "and layout. --via trace keeps them apart."},
};

void add_instructions(inject::Counts counts, SourceLines& lines, Result& result) {
  std::ranges::stable_sort(counts.accesses, {}, &std::pair<inject::Place, Access>::first);
  for (auto& [place, access] : counts.accesses) {
    access.source = lines.at(place);
    if (!place.function.empty()) access.instruction_offset = place.offset;
    result.accesses.push_back(std::move(access));
  }
  for (auto& [place, omission] : counts.not_judged) {
    omission.source = lines.at(place);
    add_if_new(result.not_judged, omission);
  }
  if (result.accesses.empty() && result.not_judged.empty()) {
    result.not_judged.push_back({{}, "kernel", "None of its lanes was seen to access global memory."});
  }
}

void add_results(const Journal::Site& site, const Result& common, SourceLines& lines,
                 std::vector<Result>& results) {
  uint64_t counted_left = 0;
  for (const Journal::Variant& variant : site.variants) counted_left += variant.counts.launches;
  uint64_t launches_left = std::max(site.record.launches, counted_left);
  for (const Journal::Variant& variant : site.variants) {
    const uint64_t counted = variant.counts.launches;
    const auto total =
        static_cast<uint64_t>(std::llround(static_cast<double>(launches_left) * static_cast<double>(counted) /
                                           static_cast<double>(counted_left)));
    launches_left -= total;
    counted_left -= counted;

    Result& result = results.emplace_back(common);
    result.coverage = {Coverage::Unit::launches, counted, total};
    add_instructions(variant.counts, lines, result);
    for (const auto& [caveat, sentence] : kCaveats) {
      if (((site.record.caveats | variant.counts.caveats) & caveat) != 0) result.notes.emplace_back(sentence);
    }
    diagnose::judge(result);
    if (result.via == Via::trace) fold_unrolled_copies(result);
  }
}

}  // namespace

std::vector<Result> results_of(const Journal& journal, Via via, SourceLines& lines) {
  std::vector<Result> results;
  for (const Journal::Site& site : journal.sites) {
    const Result common{.name = short_name(site.symbol),
                        .symbol = site.symbol,
                        .grid = site.record.shape.grid,
                        .block = site.record.shape.block,
                        .arch = journal.devices.empty() ? Arch{} : journal.devices.front().arch,
                        .via = via,
                        .nvtx_range = site.nvtx_range};
    add_results(site, common, lines, results);
  }
  std::ranges::stable_sort(results, std::greater{}, [](const Result& result) {
    return static_cast<double>(result.global_traffic().excess_bytes()) * result.coverage.scale();
  });
  return results;
}

}  // namespace coalcheck::profile
