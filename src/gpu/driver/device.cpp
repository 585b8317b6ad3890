#include "gpu/driver/device.h"

#include <array>

#include "support/error.h"

namespace coalcheck::gpu {
namespace {

uint32_t attribute(CUdevice ordinal, CUdevice_attribute which) {
  int value = 0;
  check(driver().cuDeviceGetAttribute(&value, which, ordinal), "describe the GPU");
  return value;
}

GpuSizes sizes_of(CUdevice ordinal) {
  const auto ask = [&](CUdevice_attribute which) { return attribute(ordinal, which); };
  return {.sms = ask(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
          .threads_per_sm = ask(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR),
          .blocks_per_sm = ask(CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR),
          .registers_per_sm = ask(CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR),
          .shared_bytes_per_sm = ask(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR),
          .l2_bytes = ask(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE),
          .clock_khz = ask(CU_DEVICE_ATTRIBUTE_CLOCK_RATE),
          .memory_clock_khz = ask(CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE),
          .bus_bits = ask(CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH),
          .floats_per_double = ask(CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO)};
}

}  // namespace

int count_gpus() {
  const CUresult started = driver().cuInit(0);
  if (started == CUDA_ERROR_STUB_LIBRARY) {
    throw CannotMeasure("there is no NVIDIA driver: {} is the toolkit's stub. Take it off LD_LIBRARY_PATH",
                        driver().library.path());
  }
  int count = 0;
  if (started != CUDA_ERROR_NO_DEVICE) {
    check(started, "start");
    check(driver().cuDeviceGetCount(&count), "count the GPUs");
  }
  if (count == 0) {
    throw CannotMeasure(
        "the NVIDIA driver sees no GPU. Check that `nvidia-smi` lists one, and that CUDA_VISIBLE_DEVICES "
        "doesn't hide it");
  }
  return count;
}

Gpu open_gpu(int index) {
  const int count = count_gpus();
  if (index < 0 || index >= count) {
    throw BadInput("--device {}: there is no such GPU; {}", index,
                   count == 1 ? "the only one is 0" : fmt::format("they are 0 to {}", count - 1));
  }
  CUdevice ordinal = 0;
  check(driver().cuDeviceGet(&ordinal, index), "open the GPU");
  return describe_gpu(ordinal);
}

Gpu describe_gpu(CUdevice ordinal) {
  std::array<char, 256> name{};
  check(driver().cuDeviceGetName(name.data(), name.size() - 1, ordinal), "name the GPU");
  size_t memory_bytes = 0;
  check(driver().cuDeviceTotalMem(&memory_bytes, ordinal), "describe the GPU");
  const Arch arch{attribute(ordinal, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) * 10 +
                  attribute(ordinal, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)};
  return {ordinal, {name.data(), arch, sizes_of(ordinal)}, memory_bytes};
}

CUcontext use_context(const Gpu& gpu) {
  CUcontext context = nullptr;
  check(driver().cuDevicePrimaryCtxRetain(&context, gpu.ordinal), "create a context on the GPU");
  check(driver().cuCtxSetCurrent(context), "use the GPU");
  return context;
}

uint64_t free_memory_bytes() {
  size_t free_bytes = 0;
  size_t total_bytes = 0;
  check(driver().cuMemGetInfo(&free_bytes, &total_bytes), "report the free memory");
  return free_bytes;
}

}  // namespace coalcheck::gpu
