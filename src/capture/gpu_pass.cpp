#include "capture/gpu_pass.h"

#include "capture/join.h"
#include "capture/source.h"
#include "capture/stopwatch.h"
#include "support/error.h"
#include "support/lists.h"
#include "types/names.h"

namespace coalcheck::capture {
namespace {

constexpr size_t kMostPointsTimedUnasked = 64;

// Counting makes a kernel hundreds of times slower, by about this much for each request on an H100.
constexpr Seconds kCountingPerRequest{2e-9};
constexpr int kSlowestGpuFactor = 20;

Seconds counting_time(const MeasuredLaunch& computed) {
  uint64_t requests = 0;
  for (const MeasuredAccess& access : computed.accesses) requests += access.traffic.requests;
  return kCountingPerRequest * static_cast<double>(requests) * computed.coverage.scale();
}

std::string why_it_would_fault(const MeasuredLaunch& computed) {
  std::vector<std::string> buffers;
  for (const MeasuredAccess& access : computed.accesses) add_each_new(buffers, access.missing_data);
  if (buffers.empty()) return "the kernel would fault on a GPU: it follows pointers that no data can give";
  return fmt::format(
      "the kernel would fault on a GPU: an address that comes from data which wasn't given lies outside "
      "every buffer. Give {}",
      data_flags(buffers));
}

// A launch to read the hardware's totals of: a point's counted one for L1, or its timed one for DRAM.
struct Replay {
  size_t point;
  bool timed;
};

std::vector<Replay> replays_of(const std::vector<Result>& results, bool with_dram) {
  std::vector<Replay> replays;
  for (size_t point = 0; point < results.size(); ++point) {
    if (results[point].via == Via::counters) replays.push_back({point, false});
    if (with_dram && results[point].timing) replays.push_back({point, true});
  }
  return replays;
}

}  // namespace

GpuPass::GpuPass(const gpu::Gpu& gpu, const Settings& settings)
    : settings_(settings), runner_(gpu, settings.timeout) {
  try {
    thread_.run([&] { counter_.emplace(gpu, gpu::use_context(gpu)); });
    has_counters_ = true;
  } catch (const CannotMeasure& error) {
    fall_back(error.what());
  }
}

GpuPass::~GpuPass() {
  thread_.run([&] { counter_.reset(); });
}

void GpuPass::accept(const std::vector<launch::Point>& points) {
  gpu::use_context(runner_.gpu());
  points_ = &points;
  placements_.resize(points.size());
  if (!has_counters_) return;
  for (const launch::Point& point : points) require_fit(point.launch, runner_.memory_bytes());
}

bool GpuPass::reads_hardware() const { return has_counters_ && !settings_.quick; }

bool GpuPass::times() const {
  return settings_.time || (!settings_.quick && points_->size() <= kMostPointsTimedUnasked);
}

size_t GpuPass::finishing_steps() const { return (reads_hardware() ? 1 : 0) + (times() ? 1 : 0); }

MeasuredLaunch GpuPass::count(size_t index, const std::function<simulate::Outcome()>& run_on_cpu) {
  simulate::Outcome outcome;
  try {
    outcome = run_on_cpu();
  } catch (const Error& error) {
    if (error.code() != ExitCode::cannot_measure || !has_counters_) throw;
    return count_without_cpu(index, error.what());
  }
  if (!has_counters_ && !times()) return std::move(outcome.result);
  try {
    if (outcome.strayed) throw CannotMeasure("{}", why_it_would_fault(outcome.result));
    Placement placement = place_buffers((*points_)[index].launch, &outcome, runner_.memory_bytes());
    const Seconds counting = counting_time(outcome.result);
    const bool too_slow = has_counters_ && !settings_.via && counting > settings_.timeout;
    if (too_slow) {
      fall_back(
          "counting a launch this large on the GPU would outlast --timeout. --via counters waits for it");
    }
    if (too_slow || !has_counters_) {
      placements_[index] = std::move(placement);
      return std::move(outcome.result);
    }
    MeasuredLaunch measured = measure(index, std::move(placement), counting * kSlowestGpuFactor);
    if (measured.accesses.empty() && global_total(outcome.result.accesses).requests > 0) {
      throw CannotMeasure("CUPTI counted none of the kernel's accesses");
    }
    return join(std::move(measured), std::move(outcome.result));
  } catch (const CannotMeasure& error) {
    fall_back(error.what());
    return std::move(outcome.result);
  }
}

MeasuredLaunch GpuPass::count_without_cpu(size_t index, const std::string& reason) {
  const launch::Launch& launch = (*points_)[index].launch;
  MeasuredLaunch result;
  try {
    result = measure(index, place_buffers(launch, nullptr, runner_.memory_bytes()), {});
    if (result.accesses.empty()) throw CannotMeasure("CUPTI counted no access");
  } catch (const CannotMeasure& error) {
    throw CannotMeasure("{}. Nor could the GPU count it: {}", reason, error.what());
  }
  result.grid = launch.grid;
  result.block = launch.block;
  result.arch = runner_.gpu().device.arch;
  result.via = Via::counters;
  result.coverage = {Coverage::Unit::blocks, launch.grid.volume(), launch.grid.volume()};
  result.notes.push_back(
      fmt::format("The CPU couldn't execute this kernel: {}. So causes are unknown, and so is whether an "
                  "address depends on a buffer that wasn't given, which held zeros.",
                  reason));
  return result;
}

MeasuredLaunch GpuPass::measure(size_t index, Placement placement, Seconds grace) {
  const launch::Launch& launch = (*points_)[index].launch;
  MeasuredLaunch result;
  thread_.run([&] {
    if (failure_) std::rethrow_exception(failure_);
    try {
      runner_.load(launch, placement);
      runner_.start();
      runner_.wait(grace);
    } catch (...) {
      failure_ = std::current_exception();
      throw;
    }
    placements_[index] = std::move(placement);
    result = counter_->take(launch.code);
  });
  return result;
}

void GpuPass::fall_back(const std::string& reason) {
  if (settings_.via == Via::counters) throw CannotMeasure("{}", reason);
  const std::lock_guard lock(notes_mutex_);
  notes_.insert(fallback_note(reason));
}

void GpuPass::finish(std::vector<Result>& results, const std::function<void()>& on_step) {
  thread_.run([&] {
    counter_.reset();
    if (times()) add_times(results, on_step);
    if (reads_hardware()) add_totals(results, on_step);
  });
}

void GpuPass::add_times(std::vector<Result>& results, const std::function<void()>& on_step) {
  for (size_t index = 0; index < results.size(); ++index) {
    if (!placements_[index]) continue;
    Result& result = results[index];
    try {
      result.timing = Stopwatch(runner_, (*points_)[index], *placements_[index]).measure(result);
    } catch (const CannotMeasure& error) {
      result.notes.push_back(fmt::format("It wasn't timed, because {}.", error.what()));
    }
    on_step();
  }
}

void GpuPass::add_totals(std::vector<Result>& results, const std::function<void()>& on_step) {
  const std::vector<Replay> replays = replays_of(results, settings_.time);
  std::optional<Stopwatch> stopwatch;
  const auto load = [&](size_t index) {
    const launch::Point& point = (*points_)[replays[index].point];
    const Placement& placement = *placements_[replays[index].point];
    if (!replays[index].timed) return runner_.load(point.launch, placement);
    stopwatch.emplace(runner_, point, placement).load();
    runner_.evict();
  };
  const auto keep = [&](size_t index, const LaunchTotals& totals) {
    Result& result = results[replays[index].point];
    if (replays[index].timed) {
      result.timing->dram_read_bytes = totals.dram_read_bytes;
      result.timing->dram_write_bytes = totals.dram_write_bytes;
    } else {
      result.hardware = totals.l1;
      on_step();
    }
  };
  try {
    measure_totals(runner_, replays.size(), settings_.time, load, keep);
  } catch (const CannotMeasure& error) {
    if (settings_.via == Via::counters) {
      throw CannotMeasure("{}. --quick counts each access without the hardware's totals", error.what());
    }
    notes_.insert(fmt::format("The hardware's totals are missing, because {}.", error.what()));
  }
}

}  // namespace coalcheck::capture
