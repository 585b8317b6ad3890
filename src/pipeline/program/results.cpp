#include "pipeline/program/results.h"

#include <algorithm>
#include <cmath>

#include "capture/program/shared_names.h"
#include "launch/kernel/shared_arrays.h"
#include "pipeline/program/executed.h"
#include "pipeline/program/steps.h"
#include "pipeline/program/summing.h"
#include "report/wording/say.h"
#include "source/source_files.h"
#include "support/lists.h"
#include "support/parallel.h"
#include "types/omission_kind.h"
#include "types/result_time.h"

namespace coalcheck::pipeline {
namespace {

using inject::Journal;

constexpr std::pair<inject::Caveat, const char*> kCaveats[] = {
    {inject::kSamplesDropped,
     "There was no room for some sample requests. The counts are complete, but causes may be missing or less "
     "exact."},
    {inject::kGridsVary, kGridsVarySentence},
    {inject::kUnlikeLaunches,
     "The kernel's launches differ in many ways, so this row holds unlike ones. Causes are those of the "
     "first."},
    {inject::kSummedLaunches,
     "CUPTI summed launches of this kernel that ran together, and which may differ in shape and layout. "
     "--via trace keeps them apart."},
};

void add_instructions(inject::Counts counts, capture::SourceLines& lines, MeasuredLaunch& result) {
  std::ranges::stable_sort(counts.accesses, {}, &std::pair<inject::Place, MeasuredAccess>::first);
  for (auto& [place, access] : counts.accesses) {
    gpu::UserLines found = lines.at(place);
    access.traffic = access.traffic.times(static_cast<double>(result.coverage.one_block_in));
    access.source = std::move(found.source);
    access.callers = std::move(found.callers);
    if (!place.function.empty()) access.instruction_offset = place.offset;
    const bool lands = access.space == Space::shared && access.form == Form::async_copy;
    (lands ? result.landings : result.accesses).push_back(std::move(access));
  }
  for (auto& [place, omission] : counts.not_judged) {
    omission.source = lines.at(place).source;
    add_if_new(result.not_judged, omission);
  }
  const auto omit = [&](OmissionKind kind) { result.not_judged.push_back({.kind = kind}); };
  if ((counts.caveats & inject::kTableFull) != 0) omit(OmissionKind::table_full);
  if ((counts.caveats & inject::kCutShort) != 0) omit(OmissionKind::cut_short);
  if (result.accesses.empty() && result.not_judged.empty()) omit(OmissionKind::no_access);
}

// The median, which a launch that another process or stream delayed doesn't move. A launch that is timed
// isn't counted, so where a group has several variants nothing tells which of them a time belongs to.
std::optional<KernelTime> time_of(const Journal::Group& group) {
  if (group.times_ns.empty() || group.variants.size() > 1) return std::nullopt;
  std::vector<double> sorted = group.times_ns;
  std::ranges::sort(sorted);
  return KernelTime{std::round((sorted[(sorted.size() - 1) / 2] + sorted[sorted.size() / 2]) / 2),
                    sorted.size()};
}

// One for each variant of the group.
std::vector<MeasuredLaunch> measured_in(const Journal::Group& group, Arch arch, Via via,
                                        capture::SourceLines& lines) {
  std::vector<MeasuredLaunch> launches;
  for (const Journal::Variant& variant : group.variants) {
    MeasuredLaunch measured{
        .symbol = group.symbol,
        .grid = group.record.shape.grid,
        .block = group.record.shape.block,
        .arch = arch,
        .via = via,
        .coverage = {Coverage::Unit::launches, variant.counts.launches, 0, group.record.one_block_in}};
    add_instructions(variant.counts, lines, measured);
    uint64_t caveats = group.record.caveats | variant.counts.caveats;
    measured.by_triton = (caveats & inject::kTritonKernel) != 0;
    // The causes of a call come from its operands.
    if (group.caller && (caveats & inject::kLibraryKernel) != 0) {
      caveats &= ~uint64_t{inject::kSamplesDropped};
    }
    for (const auto& [caveat, sentence] : kCaveats) {
      if ((caveats & caveat) != 0) measured.notes.emplace_back(sentence);
    }
    launches.push_back(std::move(measured));
  }
  share_out(group.record.launches,
            transformed(launches, [](MeasuredLaunch& each) { return &each.coverage; }));
  return launches;
}

timing::BlockNeeds needs_of(const inject::GroupRecord& group) {
  return {static_cast<uint32_t>(group.shape.block.volume()), group.resources.registers,
          static_cast<uint32_t>(group.resources.shared_bytes), group.resources.local_bytes};
}

// Each takes up to about half a second of one core, which limits their number.
void execute_longest(std::span<Result> results, std::span<const std::pair<MeasuredLaunch, Known>> inputs,
                     capture::ProgramCode& code) {
  constexpr double kLeastShare = 0.001;
  const size_t most = std::clamp<size_t>(size_t{4} * available_cores(), 8, 32);
  double all_ns = 0;
  for (const Result& result : results) all_ns += total_ns(result);
  std::vector<size_t> chosen;
  for (size_t index = 0; index < results.size(); ++index) {
    if (total_ns(results[index]) >= kLeastShare * all_ns &&
        code.find(inputs[index].first.symbol) != nullptr) {
      chosen.push_back(index);
    }
  }
  std::ranges::stable_sort(chosen, std::greater{}, [&](size_t index) { return total_ns(results[index]); });
  parallel_for(std::min(chosen.size(), most), available_cores(), [&](size_t rank, unsigned) {
    const auto& [measured, known] = inputs[chosen[rank]];
    if (auto better = conclude_by_executing(measured, known, code)) {
      results[chosen[rank]] = std::move(*better);
    }
  });
}

}  // namespace

void add_results(const Journal& journal, Via via, capture::SourceLines& lines,
                 const std::optional<timing::GpuModel>& gpu, capture::ProgramCode* code,
                 uint64_t measuring_seconds, Report& report) {
  const Arch arch = journal.devices.empty() ? Arch{} : journal.devices.front().arch;
  const SourceFiles files;
  const auto declaration = [&](const MeasuredAccess& access) {
    const bool named = access.space == Space::shared && !access.buffer.empty();
    return named ? launch::shared_declaration(access, files) : Declaration{};
  };
  std::vector<Result>& results = report.results;
  std::vector<const Journal::Group*> groups;  // Of each result.
  std::vector<std::pair<MeasuredLaunch, Known>> inputs;
  for (const Journal::Group& group : journal.groups) {
    if (group.is_tuning()) continue;
    for (MeasuredLaunch& measured : measured_in(group, arch, via, lines)) {
      if (via == Via::trace) capture::name_shared_arrays(measured, files);
      const Known known{.source = {declaration, &files},
                        .gpu = gpu ? &*gpu : nullptr,
                        .needs = needs_of(group.record),
                        .time = time_of(group)};
      groups.push_back(&group);
      inputs.emplace_back(std::move(measured), known);
    }
  }
  results.resize(inputs.size());
  parallel_for(inputs.size(), available_cores(), [&](size_t index, unsigned) {
    results[index] = conclude(inputs[index].first, inputs[index].second);
  });
  if (gpu && code != nullptr) execute_longest(results, inputs, *code);
  for (size_t index = 0; index < results.size(); ++index) {
    results[index].nvtx_range = groups[index]->nvtx_range;
  }
  if (gpu) account_for_steps(journal, groups, files, measuring_seconds, report);
  for (Result& result : results) report::say(result);
  name_and_rank(results);
}

}  // namespace coalcheck::pipeline
