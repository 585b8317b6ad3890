// The time that a result stands for, and what a gain would save of it.
#pragma once

#include <algorithm>
#include <span>

#include "types/result.h"

namespace coalcheck {

// The least gain or slowdown that is worth a reader's attention. Estimates are no more exact than this.
inline constexpr double kNotableGain = 1.1;

inline constexpr double kEmptyKernelNs = 2000;

inline bool in_program(const Result& result) { return result.coverage.unit == Coverage::Unit::launches; }
inline uint64_t launches_of(const Result& result) { return in_program(result) ? result.coverage.total : 1; }

// The time of one launch: measured if its program timed it, otherwise estimated. Zero if there is neither.
inline double launch_ns(const Result& result) {
  return result.kernel_time ? result.kernel_time->ns : result.estimate ? result.estimate->ns : 0;
}

inline double total_ns(const Result& result) {
  return launch_ns(result) * static_cast<double>(launches_of(result));
}

// The part of one launch's time that a gain applies to. Gains are worked out for a grid that fills the GPU,
// so the launch overhead, which dominates a smaller grid, is left out.
inline double working_ns(const Result& result) {
  if (!result.estimate || result.estimate->fills_gpu) return launch_ns(result);
  return result.kernel_time ? std::max(result.kernel_time->ns - kEmptyKernelNs, 0.0)
                            : result.estimate->filled_ns / result.estimate->fill;
}

// Whether findings count by what they save of a step. That suits a model, whose kernels are mostly a
// library's. A kernel's own author may be testing it in a loop that says little about its real use.
inline bool goes_by_step(std::span<const Result> results, const std::optional<Step>& step) {
  double balance_ns = 0;
  for (const Result& result : results) balance_ns += (result.library_kernel ? 1 : -1) * total_ns(result);
  return step && balance_ns > 0;
}

// What a change with this gain would save over all of the result's launches. If the result stands for a call
// of a PyTorch operator, the gain applies to all calls that the change reaches.
inline double saved_ns(const Result& result, double gain) {
  if (gain <= 1) return 0;
  const double each_ns = result.call_time ? result.call_time->ns : working_ns(result);
  return each_ns * static_cast<double>(launches_of(result)) * (1 - 1 / gain);
}

}  // namespace coalcheck
