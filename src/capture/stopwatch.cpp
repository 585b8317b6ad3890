#include "capture/stopwatch.h"

#include <algorithm>
#include <cmath>

#include "support/interrupt.h"

namespace coalcheck::capture {
namespace {

using gpu::check;
using gpu::driver;

constexpr size_t kLeastRuns = 3;
constexpr size_t kMostRuns = 15;
constexpr std::chrono::milliseconds kPatience(250);  // After this, no more runs than the least are started.

double median(const std::vector<double>& sorted) {
  return (sorted[(sorted.size() - 1) / 2] + sorted[sorted.size() / 2]) / 2;
}

double minimum_bytes(const Result& counted, Dim3 timed_grid) {
  return static_cast<double>(counted.global_traffic().ideal_bytes) * counted.coverage.scale() *
         static_cast<double>(timed_grid.volume()) / static_cast<double>(counted.grid.volume());
}

}  // namespace

Stopwatch::Stopwatch(Runner& runner, const launch::Point& point, const Placement& placement)
    : runner_(runner) {
  if (auto larger = point.timed ? point.timed(runner.memory_bytes()) : std::nullopt) {
    timed_ = std::move(*larger);
    placement_ = place_buffers(timed_.launch, nullptr, runner.memory_bytes());
  } else {
    timed_.launch = point.launch;
    placement_ = placement;
    restores_ = true;
  }
}

Timing Stopwatch::measure(const Result& counted) {
  load();
  const std::vector<double> times_ns = time_runs_ns();
  Timing timing{.grid = timed_.launch.grid,
                .runs = static_cast<uint32_t>(times_ns.size()),
                .median_ns = median(times_ns),
                .min_ns = times_ns.front(),
                .max_ns = times_ns.back(),
                .peak_bytes_per_second = runner_.gpu().device.sizes.peak_bytes_per_second()};
  const double useful_bytes =
      timed_.useful_bytes ? static_cast<double>(*timed_.useful_bytes) : minimum_bytes(counted, timing.grid);
  timing.useful_bytes_per_second = useful_bytes / timing.median_ns * 1e9;
  if (timed_.baseline) {
    const Placement placement = place_buffers(*timed_.baseline, nullptr, runner_.memory_bytes());
    runner_.load(*timed_.baseline, placement);
    timing.baseline = timed_.baseline_name;
    timing.time_vs_baseline = timing.median_ns / median(time_runs_ns());
  }
  return timing;
}

void Stopwatch::load() { runner_.load(timed_.launch, placement_); }

std::vector<double> Stopwatch::time_runs_ns() {
  const gpu::Event before = gpu::create_event();
  const gpu::Event after = gpu::create_event();
  runner_.start();  // To warm up.
  runner_.wait();
  const auto deadline = std::chrono::steady_clock::now() + kPatience;
  std::vector<double> times_ns;
  while (times_ns.size() < (std::chrono::steady_clock::now() < deadline ? kMostRuns : kLeastRuns)) {
    throw_if_interrupted();
    if (restores_) runner_.restore();
    // This also keeps the GPU busy while the launch is queued, so that queueing isn't timed.
    runner_.evict_cleanly();
    check(driver().cuEventRecord(before.get(), nullptr), "time the kernel");
    runner_.start();
    check(driver().cuEventRecord(after.get(), nullptr), "time the kernel");
    runner_.wait();
    float elapsed_ms = 0;
    check(driver().cuEventElapsedTime(&elapsed_ms, before.get(), after.get()), "time the kernel");
    times_ns.push_back(std::round(elapsed_ms * 1e6));
  }
  std::ranges::sort(times_ns);
  return times_ns;
}

}  // namespace coalcheck::capture
