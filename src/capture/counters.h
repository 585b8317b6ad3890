// Reads CUPTI's counters around a Runner's launches.
#pragma once

#include <functional>
#include <map>

#include "capture/runner.h"
#include "gpu/cupti/sass_metrics.h"
#include "gpu/lines/line_table.h"
#include "types/timing.h"

namespace coalcheck::capture {

// Counts per instruction. While it lives, kernels are patched, and so slower, and other counters can't be
// read.
class InstructionCounter {
 public:
  // Throws CannotMeasure if the counters can't be had.
  InstructionCounter(const gpu::Gpu& gpu, CUcontext context);

  // What the launch that has just ended did. The result has only its accesses, not yet judged, and
  // `not_judged`.
  MeasuredLaunch take(const std::shared_ptr<const launch::Code>& code);

 private:
  gpu::ResourceSubscriber subscriber_;
  gpu::SassMetrics metrics_;
  std::map<std::shared_ptr<const launch::Code>, gpu::LineTable> lines_;
};

struct LaunchTotals {
  HardwareCounters l1;
  std::optional<uint64_t> dram_read_bytes;
  std::optional<uint64_t> dram_write_bytes;
};

// Gives `measured` the totals of each launch below `count`, in order. `load` readies the runner for one, in
// each of several passes. Ask for everything at once: CUPTI has failed to decode a second session after timed
// runs.
void measure_totals(Runner& runner, size_t count, bool with_dram, const std::function<void(size_t)>& load,
                    const std::function<void(size_t, const LaunchTotals&)>& measured);

}  // namespace coalcheck::capture
