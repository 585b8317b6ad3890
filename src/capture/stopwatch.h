// Times a point on the GPU, with nothing of its buffers in L2 at the start of a run.
#pragma once

#include "capture/runner.h"
#include "launch/workload.h"
#include "types/result.h"

namespace coalcheck::capture {

// The launch that stands for a point's time: the larger one that it offers, or else the counted one.
class Stopwatch {
 public:
  // `placement` is that of the counted launch.
  Stopwatch(Runner& runner, const launch::Point& point, const Placement& placement);

  // `counted` tells how many of the bytes are useful, where the point doesn't.
  Timing measure(const Result& counted);

  // Readies the runner to start the timed launch.
  void load();

 private:
  // The time of each run, the shortest first.
  std::vector<double> time_runs_ns();

  Runner& runner_;
  launch::TimedLaunch timed_;
  Placement placement_;
  bool restores_ = false;  // Whether each run starts from the buffers' first contents.
};

}  // namespace coalcheck::capture
