#include "timing/calibrate/bench.h"

#include <algorithm>
#include <array>
#include <thread>

#include "launch/compile/nvrtc.h"
#include "support/embedded.h"
#include "support/interrupt.h"
#include "support/numbers.h"

namespace coalcheck {
std::span<const EmbeddedFile> embedded_benchmarks();
}

namespace coalcheck::calibrate {

using gpu::check;
using gpu::driver;

Bench::Bench(const gpu::Gpu& gpu)
    : eviction_bytes_(round_up(4 * gpu.device.sizes.l2_bytes, kStreamBlockBytes)) {
  const EmbeddedFile& file = embedded_benchmarks().front();
  const launch::Compiled compiled = launch::compile_with_nvrtc(
      {std::string(file.name), std::string(file.content)}, {}, {},
      {.arch = gpu.device.arch, .machine_code = true, .suffix = gpu.device.arch.sm == 90 ? "a" : ""});
  gpu::use_context(gpu);
  module_ = gpu::load_module(compiled.code->cubin);
  memory_ = gpu::allocate(uint64_t{kDataBytes} + eviction_bytes_);
  check(driver().cuMemsetD8(memory_.get(), 0, uint64_t{kDataBytes} + eviction_bytes_), "clear a buffer");
}

double Bench::time_ns(const Benchmark& benchmark) const {
  const gpu::Event before = gpu::create_event();
  const gpu::Event after = gpu::create_event();
  std::array<float, 9> times_ms{};
  for (float& time_ms : times_ms) {
    throw_if_interrupted();
    // Reading leaves nothing in L2 to be written back. It also keeps the GPU busy while the launch is queued.
    start({"read_stream", eviction_bytes_ / kStreamBlockBytes, 256}, memory_.get() + kDataBytes);
    check(driver().cuEventRecord(before.get(), nullptr), "time a benchmark");
    start(benchmark, memory_.get());
    check(driver().cuEventRecord(after.get(), nullptr), "time a benchmark");
    while (driver().cuStreamQuery(nullptr) == CUDA_ERROR_NOT_READY) std::this_thread::yield();
    check(driver().cuEventElapsedTime(&time_ms, before.get(), after.get()), "time a benchmark");
  }
  std::ranges::sort(times_ms);
  return times_ms[times_ms.size() / 2] * 1e6;
}

void Bench::start(Benchmark benchmark, CUdeviceptr data) const {
  CUfunction kernel = gpu::find_kernel(module_, benchmark.kernel);
  if (benchmark.shared_bytes != 0) {
    check(driver().cuFuncSetAttribute(kernel, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                      static_cast<int>(benchmark.shared_bytes)),
          "give a block shared memory");
  }
  std::array<void*, 5> arguments = {&data, &benchmark.rounds, &benchmark.span, &benchmark.group,
                                    &benchmark.stride};
  check(driver().cuLaunchKernel(kernel, benchmark.blocks, 1, 1, benchmark.threads, 1, 1,
                                benchmark.shared_bytes, nullptr, arguments.data(), nullptr),
        "launch a benchmark");
}

}  // namespace coalcheck::calibrate
