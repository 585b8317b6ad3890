// A result's slowdown is its time now, over its time with every finding mended. Only this file sets it.
#pragma once

#include <optional>

#include "types/result.h"

namespace coalcheck::trials {

// What a set of remedies gains when they are applied together.
struct Mended {
  double gain = 1;
  double unaccepted_gain = 1;  // Without the remedies of the findings that a comment accepts.
  BusyTimes busy_ns{};         // Of the GPU's parts afterwards.
};

// Call this after any change to the findings of a result that has an estimate. It sorts them by gain, and
// sets the estimate's slowdown and mended times. If the findings were not tried `together`, their gains may
// overlap, so the largest one stands for all.
void set_slowdown(Result& result, const std::optional<Mended>& together = {});

}  // namespace coalcheck::trials
