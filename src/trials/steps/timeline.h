// One step of a program, as the host issues it and the GPU runs it.
//
// The host runs ahead of the GPU until it waits for it. Playing that through tells what the step would take
// without the profiler's own time, or with faster kernels: a saving shows only where the GPU was behind.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <vector>

#include "types/result.h"

namespace coalcheck::trials {

// A launch or a wait. The times are those of inject::MomentRecord.
struct Moment {
  const Result* result = nullptr;  // Null for a wait.
  double kernel_ns = 0;
  double program_ns = 0;
  double our_ns = 0;
  double call_ns = 0;
  bool is_watched = false;  // The profiler slowed the host in ways that `our_ns` misses.
  bool is_counted = false;  // It slowed the GPU.
};

// The new time of a result's launches, over their present time.
struct Factor {
  double kernel = 1;
  double host = 1;
};

using Factors = std::map<const Result*, Factor>;

class Timeline {
 public:
  // A typical step. Unset if nothing repeats, or if every step was counted.
  static std::optional<Timeline> find(std::span<const Moment> run);

  double step_ns(const Factors& factors = {}) const;
  double busy_ns() const;
  std::span<const Moment> moments() const { return moments_; }

 private:
  explicit Timeline(std::span<const Moment> moments);
  void calm_host(std::span<const std::span<const Moment>> steps);
  double play(const Factors& factors, bool with_ours, std::vector<double>* stalls_ns = nullptr) const;

  std::vector<Moment> moments_;
  double unexplained_ns_ = 0;  // Such as copies, which take the GPU's time but aren't launches.
};

}  // namespace coalcheck::trials
