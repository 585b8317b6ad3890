#include "pipeline/compare/kernels_on_gpu.h"

#include <algorithm>
#include <bitset>
#include <cstring>

#include "capture/muted_stdout.h"
#include "capture/stopwatch.h"

namespace coalcheck::pipeline {
namespace {

// Each buffer is as long as either version needs, so that both hold the same outputs.
capture::Placement place(const Version& version, const CpuRuns& cpu, uint64_t memory_bytes) {
  simulate::Outcome outcome = version.outcome.value();
  const std::vector<launch::Buffer>& buffers = version.point.launch.buffers;
  for (size_t index = 0; index < buffers.size(); ++index) {
    uint64_t& extent = outcome.extents_bytes[index];
    for (const Version& each : cpu.versions) {
      const std::optional<size_t> same = each.buffer_named(buffers[index].name);
      if (same) extent = std::max(extent, each.outcome.value().extents_bytes[*same]);
    }
  }
  outcome.result.coverage = cpu.sample.value_or(outcome.result.coverage);
  return capture::place_buffers(version.point.launch, &outcome, memory_bytes);
}

size_t end_of_changes(std::span<const std::byte> before, std::span<const std::byte> after) {
  size_t end = before.size();
  for (const size_t step : {4096, 1}) {
    while (end >= step && std::memcmp(&before[end - step], &after[end - step], step) == 0) end -= step;
  }
  return end;
}

// A GPU gives bare bytes, so their types come from the CPU's stores. If those were a sample and all of one
// type, the buffer is taken to have that type up to the last byte that differs from `initial`.
void give_types(compare::Output& output, const CpuRuns& cpu, const std::vector<std::byte>& initial) {
  std::vector<uint8_t>& kinds = output.kinds;
  kinds.resize(1);
  std::bitset<compare::kByAtomic> seen;
  compare::Kind only = compare::kU8;
  for (const compare::Output& page : cpu.old_outputs.outputs) {
    if (page.name != output.name) continue;
    kinds.resize(page.offset_bytes);
    for (const uint8_t each : page.kinds) {
      const auto kind = static_cast<compare::Kind>(kinds.emplace_back(each & ~compare::kByAtomic));
      if (kind != compare::kUnwritten) seen[only = kind] = true;
    }
  }
  if (cpu.sample && seen.any()) {
    kinds.assign(std::max<size_t>(end_of_changes(initial, output.bytes), 1),
                 seen.count() == 1 ? only : compare::kU8);
  }
}

// A block that a sample left out may write any buffer, so all that both versions have are then read.
compare::Observed outputs_of(size_t version, const CpuRuns& cpu, capture::Runner& runner,
                             const capture::Placement& placement) {
  runner.load(cpu.versions[version].point.launch, placement);
  std::map<std::string, size_t> buffers;
  std::map<std::string, std::vector<std::byte>> initial;
  for (const launch::Buffer& buffer : cpu.versions[0].point.launch.buffers) {
    const bool is_written =
        std::ranges::count(cpu.old_outputs.outputs, buffer.name, &compare::Output::name) != 0;
    if (!cpu.versions[1].buffer_named(buffer.name) || (!is_written && !cpu.sample)) continue;
    const size_t index = buffers[buffer.name] = cpu.versions[version].buffer_named(buffer.name).value();
    if (version == 0 && cpu.sample && is_written) initial[buffer.name] = runner.read(index);
  }
  runner.start();
  runner.wait();
  compare::Observed observed;
  for (const auto& [name, index] : buffers) {
    observed.outputs.push_back({.name = name, .bytes = runner.read(index)});
    if (version == 0) give_types(observed.outputs.back(), cpu, initial[name]);
  }
  return observed;
}

bool compare_whole(const CpuRuns& cpu, const RunVersion& run, compare::Tolerance tolerance,
                   Comparison& comparison) {
  Both<compare::Observed> seen = {run(0), run(1)};
  Comparison there;
  compare_outputs(seen, tolerance, false, there);
  if (!there.differences.empty() && !always_differ(std::move(seen[0]), run, tolerance)) {
    if (cpu.sample) obstruct(comparison, Obstacle::not_repeatable);
    return false;
  }
  comparison.differences = there.differences;
  for (Difference& difference : comparison.differences) difference.on_gpu = true;
  if (cpu.sample) comparison.elements = there.elements;
  // Variables aren't read back.
  return !there.obstacle && std::ranges::all_of(comparison.outputs, [&](const std::string& name) {
    return cpu.versions[0].buffer_named(name).has_value();
  });
}

}  // namespace

bool compare_on_gpu(const CpuRuns& cpu, const gpu::Gpu& gpu, capture::Seconds timeout,
                    compare::Tolerance tolerance, Report& report) {
  warn_if_busy(gpu, report);
  const capture::MutedStdout muted;
  capture::Runner runner(gpu, timeout);
  runner.keep_contents();
  const Both<capture::Placement> placements = {place(cpu.versions[0], cpu, runner.memory_bytes()),
                                               place(cpu.versions[1], cpu, runner.memory_bytes())};
  const auto run = [&](size_t version) { return outputs_of(version, cpu, runner, placements[version]); };
  Comparison& comparison = report.comparison.value();
  const bool covered = comparison.differences.empty() && compare_whole(cpu, run, tolerance, comparison);
  report.device = gpu.device;
  measure_gain(
      [&](size_t version) {
        const Timing timing =
            capture::Stopwatch(runner, cpu.versions[version].point, placements[version]).measure({});
        return VersionTime{timing.median_ns, timing.min_ns, timing.max_ns};
      },
      report);
  return covered;
}

}  // namespace coalcheck::pipeline
