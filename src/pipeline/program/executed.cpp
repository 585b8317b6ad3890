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

// The program's own machine code may not say which PTX it came from, so ptxas makes it again. Where the
// kernel may have spilled, the same limit on registers applies.
launch::KernelResources resources_of(const capture::Replay& replay, const timing::BlockNeeds& needs,
                                     Arch arch) {
  std::vector<std::string> flags;
  if (needs.stack_bytes != 0) flags.push_back(fmt::format("-maxrregcount={}", needs.registers));
  launch::KernelResources resources =
      launch::PtxText(*replay.kernel->text, flags).resources(replay.launch.symbol, arch);
  resources.registers = needs.registers;
  resources.stack_frame_bytes = needs.stack_bytes;
  return resources;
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
    const timing::Kernel kernel{*replay->kernel->program, replay->launch,
                                resources_of(*replay, known.needs, measured.arch)};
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
