#include "pipeline/compare/verdict.h"

#include <algorithm>

#include "report/wording/estimates.h"
#include "support/error.h"
#include "support/lists.h"
#include "support/process.h"
#include "support/text.h"
#include "types/result_time.h"

namespace coalcheck::pipeline {
namespace {

// A difference is reported for this many outputs at most.
constexpr size_t kMostDifferences = 3;

void set_gain(GainSource source, Comparison& comparison) {
  if (comparison.old_time.ns <= 0 || comparison.new_time.ns <= 0) return;
  comparison.gain = comparison.old_time.ns / comparison.new_time.ns;
  comparison.gain_source = source;
  comparison.gain_is_scaled = false;
}

VersionTime summary_of(std::vector<VersionTime> turns) {
  std::ranges::sort(turns, {}, &VersionTime::ns);
  return {turns[turns.size() / 2].ns, std::ranges::min(turns, {}, &VersionTime::min_ns).min_ns,
          std::ranges::max(turns, {}, &VersionTime::max_ns).max_ns};
}

}  // namespace

Both<std::vector<uint64_t>> compare_outputs(const Both<compare::Observed>& versions,
                                            compare::Tolerance tolerance, bool sample,
                                            Comparison& comparison) {
  const auto& [before, after] = versions;
  Both<std::vector<uint64_t>> follow;
  comparison.outputs.clear();
  comparison.differences.clear();
  comparison.elements = 0;
  const auto size_of = [](const compare::Output& output) { return output.bytes.size(); };
  const auto [old_end, new_end] = std::ranges::mismatch(before.outputs, after.outputs, {}, size_of, size_of);
  // Parts of a buffer that follow each other, such as the rows of a 2D copy, are compared together.
  const auto starts_anew = [](const compare::Output& last, const compare::Output& next) {
    return next.name != last.name || next.offset_bytes <= last.offset_bytes;
  };
  for (auto first = before.outputs.begin(), end = first; first != old_end; first = end) {
    end = std::adjacent_find(first, old_end, starts_anew);
    if (end != old_end) ++end;
    const std::span old_parts(first, end);
    const std::span new_parts =
        std::span(after.outputs).subspan(first - before.outputs.begin(), old_parts.size());
    auto [difference, addresses] = compare::compare(old_parts, new_parts, tolerance, sample);
    add_if_new(comparison.outputs, first->name);
    comparison.elements += difference.compared;
    if (difference.differing == 0) continue;
    // One that is more than rounding must not be left out.
    const bool is_full = comparison.differences.size() >= kMostDifferences;
    if (is_full && (difference.rtol || difference.atol || !only_rounding(comparison))) continue;
    for (size_t version = 0; version < 2; ++version) follow[version].push_back(addresses[version]);
    comparison.differences.push_back(std::move(difference));
  }
  if (old_end != before.outputs.end() || new_end != after.outputs.end()) {
    obstruct(comparison, Obstacle::unlike_outputs,
             (old_end != before.outputs.end() ? old_end : new_end)->name);
  }
  if (before.truncated || after.truncated) {
    obstruct(comparison, Obstacle::cannot_run,
             fmt::format("it reads back more than the limit of {}", format_bytes(compare::kMaxOutputBytes)));
  }
  return follow;
}

bool repeats(const Both<compare::Observed>& runs, compare::Tolerance tolerance) {
  Comparison comparison;
  compare_outputs(runs, tolerance, false, comparison);
  return comparison.differences.empty() && !comparison.obstacle;
}

bool always_differ(compare::Observed old_outputs, const RunVersion& run, compare::Tolerance tolerance) {
  Both<compare::Observed> runs = {std::move(old_outputs)};
  for (const size_t version : {0, 1, 0, 1, 0}) {
    runs[1] = run(version);
    if (repeats(runs, tolerance) != (version == 0)) return false;
  }
  return true;
}

void obstruct(Comparison& comparison, Obstacle obstacle, const std::string& detail) {
  if (comparison.obstacle) return;
  comparison.obstacle = obstacle;
  comparison.obstacle_detail = detail;
}

void decide(const Both<compare::Observed>& versions, Report& report) {
  Comparison& comparison = report.comparison.value();
  comparison.hazards = compare::match_hazards(versions[0].hazards, versions[1].hazards);
  // Many algorithms race in global memory on purpose, as a graph search does. It is a mistake only where a
  // barrier used to prevent it.
  const auto is_global = [](const Hazard& hazard) { return hazard.kind == HazardKind::global_race; };
  if (!versions[0].has_barrier || std::ranges::any_of(versions[0].hazards, is_global)) {
    std::erase_if(comparison.hazards, is_global);
  }
  if (versions[0].races_unchecked || versions[1].races_unchecked) {
    report.notes.emplace_back(
        "Races were not checked in a kernel that uses named barriers, mbarriers, clusters or bulk copies.");
  }
  if (!comparison.differences.empty() || !std::ranges::all_of(comparison.hazards, &Hazard::in_old)) {
    comparison.same = false;
    comparison.obstacle.reset();
    comparison.obstacle_detail.clear();
    return;
  }
  if (comparison.elements == 0) obstruct(comparison, Obstacle::no_output);
  if (!comparison.obstacle) comparison.same = true;
}

void estimate_gain(Report& report) {
  Comparison& comparison = report.comparison.value();
  if (report.results.empty() ||
      !std::ranges::all_of(report.results, [](const Result& each) { return each.estimate.has_value(); })) {
    return;
  }
  Both<double> scaled_ns{};
  // A lone block may be nearly idle, so it says little about a larger grid.
  Both<bool> has_several_blocks{};
  bool is_small = false;
  for (const Result& result : report.results) {
    const bool is_new = result.label == kVersionLabels[1];
    (is_new ? comparison.new_time : comparison.old_time).ns += total_ns(result);
    scaled_ns[is_new ? 1 : 0] += working_ns(result) * static_cast<double>(launches_of(result));
    has_several_blocks[is_new ? 1 : 0] |= result.grid.volume() > 1;
    is_small |= !result.estimate.value().fills_gpu;
  }
  comparison.gpu = report::estimated_gpus(report.results);
  set_gain(GainSource::estimated, comparison);
  if (is_small && has_several_blocks[0] && has_several_blocks[1] && scaled_ns[1] > 0) {
    comparison.gain = scaled_ns[0] / scaled_ns[1];
    comparison.gain_is_scaled = true;
  }
}

void measure_gain(const std::function<VersionTime(size_t version)>& time, Report& report) {
  Both<std::vector<VersionTime>> turns;
  for (const size_t version : {0, 1, 0, 1, 0, 1}) {
    if (turns[version].emplace_back(time(version)).ns == 0) return;
  }
  Comparison& comparison = report.comparison.value();
  comparison.old_time = summary_of(turns[0]);
  comparison.new_time = summary_of(turns[1]);
  comparison.gpu = "the " + report.device.value().name;
  set_gain(GainSource::measured, comparison);
}

void warn_if_busy(const gpu::Gpu& gpu, Report& report) {
  constexpr int kBusyPercent = 10;
  std::array<char, 32> bus_id{};
  gpu::check(gpu::driver().cuDeviceGetPCIBusId(bus_id.data(), bus_id.size(), gpu.ordinal),
             "identify the GPU");
  try {
    const ToolRun query = run_tool(
        {"nvidia-smi", "-i", bus_id.data(), "--query-gpu=utilization.gpu", "--format=csv,noheader,nounits"});
    if (const int percent = parse_number<int>(trim(query.output)).value_or(0); percent >= kBusyPercent) {
      report.notes.push_back(
          fmt::format("Warning: something else kept the GPU {}% busy, so the times may be off.", percent));
    }
  } catch (const CannotMeasure&) {
    report.notes.emplace_back("Without nvidia-smi, it is unknown whether something else was using the GPU.");
  }
}

std::optional<launch::ElementType> element_type_of(const checks::SourceFacts& facts,
                                                   const std::string& buffer) {
  return launch::find_element_type(facts.declaration({.buffer = buffer}).type);
}

compare::Watch::DeclaredType declared_types(checks::SourceFacts facts) {
  return [facts = std::move(facts)](const std::string& buffer) {
    const std::optional<launch::ElementType> type = element_type_of(facts, buffer);
    return type ? std::optional(type->scalar) : std::nullopt;
  };
}

}  // namespace coalcheck::pipeline
