#include "trials/slowdown.h"

#include <algorithm>

namespace coalcheck::trials {
namespace {

Mended best_alone(const Result& result) {
  const BusyTimes& unmended = result.estimate.value().busy_ns;
  Mended best{.busy_ns = unmended};
  for (const Finding& finding : result.findings) {
    const double gain = finding.gain.value_or(1);
    if (!finding.accepted) best.unaccepted_gain = std::max(best.unaccepted_gain, gain);
    if (gain <= best.gain) continue;
    best.gain = gain;
    best.busy_ns = finding.remedies.empty() ? unmended : finding.remedies.front().busy_ns;
  }
  return best;
}

}  // namespace

void set_slowdown(Result& result, const std::optional<Mended>& together) {
  std::ranges::stable_sort(result.findings, std::greater{},
                           [](const Finding& finding) { return finding.gain.value_or(0); });
  const Mended mended = together ? *together : best_alone(result);
  Estimate& estimate = result.estimate.value();
  estimate.slowdown = std::max(1.0, mended.gain);
  estimate.unaccepted_slowdown = std::clamp(mended.unaccepted_gain, 1.0, estimate.slowdown);
  estimate.mended_ns = estimate.filled_ns / estimate.slowdown;
  estimate.mended_busy_ns = mended.busy_ns;
}

}  // namespace coalcheck::trials
