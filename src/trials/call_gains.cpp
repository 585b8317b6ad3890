#include "trials/call_gains.h"

#include <algorithm>

#include "types/result_time.h"

namespace coalcheck::trials {
namespace {

using pytorch::Flaw;

// A large product reaches about this share of the tensor cores' peak.
constexpr double kShareOfPeak = 2.0 / 3;

// No time of its own checks the estimate for a launch that doesn't fill the GPU, so less may be its error.
constexpr double kLeastGainOfSmallLaunch = 1.5;

// For dense 16-bit matrices and 32-bit sums, in one SM. From NVIDIA's white papers, for the slower card of
// each architecture.
double operations_per_cycle(Arch arch) {
  switch (arch.sm) {
    case 70: return 1024;
    case 80: return 2048;
    case 90: return 4096;
    case 100:
    case 103: return 8192;
    default: return 512;
  }
}

// A narrow load does a part of a wide one's work, so the gain is no more than their ratio.
double product_ns(const Flaw& flaw, double now_ns, const timing::GpuModel& gpu) {
  const double cycles_per_ns = gpu.speeds.l1_wavefronts_per_ns;
  const double operations_per_ns = kShareOfPeak * operations_per_cycle(gpu.device.arch) * gpu.sms *
                                   cycles_per_ns * 2 /
                                   static_cast<double>(flaw.operand.value().element_bytes());
  const double busy_ns =
      std::max(flaw.operations / operations_per_ns, flaw.bytes / gpu.speeds.dram_copy_bytes_per_ns);
  return std::max(2 * gpu.speeds.launch_ns + busy_ns, now_ns * flaw.width_bytes / pytorch::kVectorBytes);
}

// With dense operands of one layout, an elementwise kernel runs at the speed of DRAM.
double streaming_ns(const Result& result, const timing::GpuModel& gpu) {
  const double bytes = static_cast<double>(result.global_traffic().ideal_bytes) / result.coverage.launches();
  return gpu.speeds.launch_ns + bytes / gpu.speeds.dram_copy_bytes_per_ns;
}

// What the kernel's own findings of that cause would gain, as they were tried on its addresses.
double tried_gain(const Flaw& flaw, const Result& result) {
  const bool on_indices = flaw.remedy == RemedyKind::sort || flaw.remedy == RemedyKind::reduce_first;
  double gain = 1;
  for (const Finding& finding : result.findings) {
    if (on_indices && finding.cause != flaw.cause) continue;
    for (const Remedy& remedy : finding.remedies) {
      if (remedy.changes_layout || on_indices) gain = std::max(gain, remedy.gain.value_or(1));
    }
  }
  return gain;
}

}  // namespace

double saved_share(const Flaw& flaw, const Result& result, const timing::GpuModel& gpu) {
  if (flaw.cause == Cause::layout_conversion) return 1;
  const Estimate& estimate = result.estimate.value();
  const double now_ns = launch_ns(result);
  const bool elementwise = result.symbol.find("elementwise_kernel") != std::string::npos ||
                           result.symbol.starts_with("triton_poi_");
  const bool streams = elementwise && (flaw.operand || flaw.cause == Cause::strided);
  double mended_ns = now_ns / tried_gain(flaw, result);
  if (flaw.operations > 0) {
    mended_ns = product_ns(flaw, now_ns, gpu);
  } else if (streams && result.kernel_time && estimate.fills_gpu) {
    mended_ns = streaming_ns(result, gpu);
  }
  const double least_gain = estimate.fills_gpu ? 1 : kLeastGainOfSmallLaunch;
  return mended_ns * least_gain < now_ns ? 1 - mended_ns / now_ns : 0;
}

}  // namespace coalcheck::trials
