#include "capture/cpu_pass.h"

#include <algorithm>

#include "support/parallel.h"

namespace coalcheck::capture {

CpuPass::CpuPass(const std::vector<launch::Point>& points, const Settings& settings, Arch arch)
    : workers_(std::clamp<size_t>(points.size(), 1, available_cores())),
      options_{.arch = arch,
               .exact = settings.exact,
               .workers = available_cores() / workers_,
               .max_steps = settings.max_steps} {
  for (const launch::Point& point : points) {
    const launch::Launch& launch = point.launch;
    auto& program = programs_[{launch.code.get(), launch.symbol}];
    if (program.valid()) continue;
    program = std::async(std::launch::deferred, [&] { return simulate::lower(*launch.code, launch.symbol); });
  }
}

simulate::Outcome CpuPass::run(const launch::Point& point) const {
  simulate::Options options = options_;
  options.arch = point.arch.value_or(options.arch);
  return simulate::run(program(point), point.launch, options);
}

const simulate::Program& CpuPass::program(const launch::Point& point) const {
  const auto lowered = programs_.at({point.launch.code.get(), point.launch.symbol});
  return *lowered.get();
}

}  // namespace coalcheck::capture
