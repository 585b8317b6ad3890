#pragma once

#include <algorithm>

#include "types/result.h"

namespace coalcheck {

// The part of one launch's time that a gain applies to: measured where its program timed it, and else
// estimated. A gain is that of a grid that fills the GPU, and much of a smaller launch's time is its start.
inline double working_ns(const Result& result) {
  constexpr double kEmptyKernelNs = 2000;
  if (result.estimate && !result.estimate->fills_gpu) {
    return result.kernel_time ? std::max(result.kernel_time->ns - kEmptyKernelNs, 0.0)
                              : result.estimate->filled_ns / result.estimate->fill;
  }
  return result.kernel_time ? result.kernel_time->ns : result.estimate ? result.estimate->ns : 0;
}

}  // namespace coalcheck
