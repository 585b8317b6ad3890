#include "timing/calibrate/calibrate.h"

#include "harness/gpu_test.h"

namespace coalcheck::calibrate {
namespace {

using Calibration = test::GpuTest;

TEST_F(Calibration, FindsSpeedsThatTheHardwareAllows) {
  const gpu::Gpu gpu = gpu::open_gpu(0);
  const timing::GpuModel model = calibrate(gpu);
  const timing::Speeds& speeds = model.speeds;
  EXPECT_TRUE(model.calibrated);
  EXPECT_LT(speeds.dram_read_bytes_per_ns * 1e9, gpu.device.sizes.peak_bytes_per_second() * 1.02);
  EXPECT_LT(speeds.l1_latency_ns, speeds.l2_latency_ns);
  EXPECT_LT(speeds.l2_latency_ns, speeds.dram_latency_ns);
  EXPECT_LT(speeds.special_instructions_per_ns, speeds.instructions_per_ns);
  EXPECT_GT(speeds.matrix_products_per_ns, kWarpSize * speeds.instructions_per_ns);
  EXPECT_LT(speeds.l2_update_ns, speeds.integer_atomic_ns);
  EXPECT_LT(speeds.shared_latency_ns, speeds.shared_swap_latency_ns);
}

}  // namespace
}  // namespace coalcheck::calibrate
