// What a GPU adds to an analysis: measured counts in place of the CPU's, then times, then hardware totals.
#pragma once

#include <functional>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "capture/counters.h"
#include "capture/one_thread.h"
#include "capture/settings.h"
#include "launch/workload.h"
#include "types/result.h"

namespace coalcheck::capture {

// Under `auto`, what the GPU can't do becomes a note. Under `--via counters` it is thrown.
class GpuPass {
 public:
  // Starting a GPU takes about as long as compiling, and can overlap with it. Throws CannotMeasure if the GPU
  // can't be used at all.
  GpuPass(const gpu::Gpu& gpu, const Settings& settings);
  ~GpuPass();

  // Call this first, on the thread that will destroy the pass. Throws BadInput if a point can't fit in the
  // GPU's memory.
  void accept(const std::vector<launch::Point>& points);

  // How many times each point is reported to `on_step` by `finish`.
  size_t finishing_steps() const;

  // The counts of a point, not yet judged, given its pass on the CPU. Any thread may ask.
  MeasuredLaunch count(size_t index, const std::function<simulate::Outcome()>& run_on_cpu);

  // Adds hardware totals and times to the results of all points.
  void finish(std::vector<Result>& results, const std::function<void()>& on_step);

  std::vector<std::string> notes() const { return {notes_.begin(), notes_.end()}; }

 private:
  MeasuredLaunch count_without_cpu(size_t index, const std::string& reason);
  MeasuredLaunch measure(size_t index, Placement placement, Seconds grace);
  void fall_back(const std::string& reason);
  void add_times(std::vector<Result>& results, const std::function<void()>& on_step);
  void add_totals(std::vector<Result>& results, const std::function<void()>& on_step);
  bool reads_hardware() const;
  bool times() const;

  const Settings& settings_;
  Runner runner_;
  std::optional<InstructionCounter> counter_;  // Unset if counters are denied, and once counting is over.
  bool has_counters_ = false;
  const std::vector<launch::Point>* points_ = nullptr;
  std::vector<std::optional<Placement>> placements_;  // For each point. Unset if it can't be launched.

  std::exception_ptr failure_;  // Of the launch after which the GPU can't be used.
  std::mutex notes_mutex_;
  std::set<std::string> notes_;
  OneThread thread_;  // For all launches: CUPTI counts only those of the thread that enabled it.
};

}  // namespace coalcheck::capture
