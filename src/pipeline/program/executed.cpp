#include "pipeline/program/executed.h"

#include "capture/join.h"
#include "capture/program/replay.h"
#include "launch/compile/ptxas.h"
#include "pipeline/source_facts.h"
#include "support/error.h"

namespace coalcheck::pipeline {
namespace {

// A sample of an irregular launch may be this far off. Beyond that, it is another launch or other code.
constexpr double kMostUnlikeness = 1.3;

// The driver tells only the size of local memory. ptxas tells how much of that is spills, given the limit
// on registers that led to them.
uint32_t spilled_bytes(const capture::Replay& replay, const timing::BlockNeeds& needs, Arch arch) {
  if (needs.stack_bytes == 0) return 0;
  const launch::PtxText text(*replay.kernel->text, {fmt::format("-maxrregcount={}", needs.registers)});
  const launch::KernelResources resources = text.resources(replay.launch.symbol, arch);
  return resources.spill_store_bytes + resources.spill_load_bytes;
}

// The trace's counts, with the CPU's buffers and samples, and its accesses to constant memory.
MeasuredLaunch joined(MeasuredLaunch measured, MeasuredLaunch computed) {
  for (MeasuredAccess& access : computed.accesses) {
    access.traffic = access.traffic.times(computed.coverage.scale() * measured.coverage.launches());
  }
  computed.coverage = {};
  measured.accesses = capture::join(measured, std::move(computed)).accesses;
  measured.landings.clear();
  return measured;
}

}  // namespace

std::optional<Result> conclude_by_executing(const MeasuredLaunch& measured, Known known,
                                            capture::ProgramCode& code) {
  if (std::ranges::any_of(measured.accesses, &MeasuredAccess::pinned_host)) return std::nullopt;
  try {
    const Traffic traffic = capture::traffic_of_launch(measured.accesses, measured.coverage);
    const std::optional<capture::Replay> replay =
        capture::replay_like({measured.symbol, measured.grid, measured.block, traffic}, code,
                             capture::quick_sample(measured.arch));
    if (!replay || replay->kernel == nullptr) return std::nullopt;
    const MeasuredLaunch& computed = replay->counts;
    const Traffic executed = capture::traffic_of_launch(computed.accesses, computed.coverage);
    if (capture::lacks_data(computed) || capture::unlikeness(traffic, executed) > kMostUnlikeness) {
      return std::nullopt;
    }
    const timing::Kernel kernel{*replay->kernel->program, replay->launch, known.needs.registers,
                                known.needs.stack_bytes, spilled_bytes(*replay, known.needs, measured.arch)};
    known.kernel = &kernel;
    known.source = source_facts(replay->launch, *known.source.files);
    Result result = conclude(joined(measured, computed), known);
    if (result.estimate.value().doubt == Doubt::from_counts) return std::nullopt;
    return result;
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace coalcheck::pipeline
