#include "capture/kernel_workload.h"

#include "launch/kernel/listing.h"
#include "simulate/simulate.h"
#include "support/error.h"
#include "support/parallel.h"

namespace coalcheck::capture {
namespace {

launch::LauncherOutput run_launcher(const launch::Launch& launcher) {
  simulate::Outcome outcome =
      simulate::run(*simulate::lower(*launcher.code, launcher.symbol), launcher, {.keep_memory = true});
  return {std::move(outcome.children), std::move(outcome.buffers.front())};
}

}  // namespace

launch::Workload kernel_workload(std::span<const launch::KernelPlan> plans) {
  return [plans](const launch::Target& target) {
    std::vector<std::vector<launch::Point>> by_plan(plans.size());
    parallel_for(plans.size(), available_cores(),
                 [&](size_t index, unsigned) { by_plan[index] = plans[index].points(target, run_launcher); });
    std::vector<launch::Point> points;
    for (std::vector<launch::Point>& some : by_plan) std::ranges::move(some, std::back_inserter(points));
    return points;
  };
}

std::vector<launch::ListedKernel> list_kernels(const launch::UserFile& file, const launch::Target& target) {
  return launch::list_kernels(file, target, run_launcher, [&](const launch::Launch& launch) {
    // A line to start from should be quick, so one that takes longer gives way to one with smaller numbers.
    constexpr uint64_t kMaxSteps = 2'000'000;
    const simulate::Options options{
        .arch = target.arch, .workers = available_cores(), .max_steps = kMaxSteps};
    if (simulate::run(*simulate::lower(*launch.code, launch.symbol), launch, options)
            .result.accesses.empty()) {
      throw CannotMeasure("it reaches no access to global or shared memory");
    }
  });
}

}  // namespace coalcheck::capture
