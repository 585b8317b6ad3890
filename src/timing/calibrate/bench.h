// Times the kernels of benchmarks.cu.
#pragma once

#include "gpu/driver/device.h"
#include "gpu/driver/resources.h"

namespace coalcheck::calibrate {

// One launch. benchmarks.cu says what `rounds`, `span`, `group` and `stride` mean to each kernel.
struct Benchmark {
  const char* kernel;
  uint32_t blocks;
  uint32_t threads;
  uint32_t rounds = 0;
  uint32_t span = 0;
  uint32_t group = 0;
  uint32_t stride = 0;
  uint32_t shared_bytes = 0;
};

class Bench {
 public:
  static constexpr uint32_t kDataBytes = 1 << 30;
  static constexpr uint32_t kStreamBlockBytes = 256 * 4 * 16;  // Bytes that one streaming block moves.

  explicit Bench(const gpu::Gpu& gpu);

  // The median of several runs timed with events, each starting with none of the data in L2.
  double time_ns(const Benchmark& benchmark) const;

 private:
  void start(Benchmark benchmark, CUdeviceptr data) const;

  uint32_t eviction_bytes_;
  gpu::Module module_;
  gpu::DeviceMemory memory_;  // The data, and then what is read to empty L2.
};

}  // namespace coalcheck::calibrate
