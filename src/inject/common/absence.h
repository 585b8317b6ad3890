// Decides when to step out of the way of a program that only repeats itself.
//
// Planning a launch costs microseconds, which slows a loop that the host paces. So once nothing has been new
// for several steps, the watcher is "away", and only tallies the launches that it knows. It comes back at
// once for anything new, and from time to time to look at a few steps in full: as often as a quarter of the
// budget pays for. A program whose launches are far apart is never left. Not thread-safe, but for is_away.
#pragma once

#include <atomic>
#include <cstdint>

#include "inject/common/timeline.h"

namespace coalcheck::inject {

class Absence {
 public:
  explicit Absence(double budget_percent) : share_(budget_percent / 100 / 4) {}

  enum class News {
    none,
    unsettled,  // Something is still being counted, timed or followed up.
    novel,      // A launch is the first of its kind.
  };

  // For each call that was watched in full.
  void watched(const CallTimes& times, uint64_t launches, News news);
  // For each launch that was only tallied.
  void tallied();

  bool is_away() const { return away_; }

  // False from leaving until a launch is novel. The calls that are watched then aren't consecutive.
  bool sees_every_call() const { return sees_every_call_; }

 private:
  double share_;
  std::atomic<bool> away_ = false;
  bool sees_every_call_ = true;
  uint64_t since_novel_ = 0;        // Launches without news.
  uint64_t since_first_novel_ = 0;  // Launches since the latest run of novel ones began.
  uint64_t step_ = 0;               // The longest such run: about a step.
  uint64_t calm_ = 0;               // Launches in the present look, since the last news.
  Clock::time_point calm_since_;
  Clock::duration ours_{};  // Spent on those.
  uint64_t left_ = 0;       // Launches until the next look.
};

}  // namespace coalcheck::inject
