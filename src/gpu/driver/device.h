#pragma once

#include <cstdint>

#include "gpu/driver/driver.h"
#include "types/gpu_identity.h"

namespace coalcheck::gpu {

struct Gpu {
  CUdevice ordinal = 0;
  GpuIdentity device;
  uint64_t memory_bytes = 0;
};

// Starts the driver. Throws CannotMeasure, with the remedy, unless there is at least one GPU.
int count_gpus();

// Starts the driver. Throws as count_gpus does, and BadInput if there are GPUs but not this one.
Gpu open_gpu(int index);

// For a driver that has been started.
Gpu describe_gpu(CUdevice ordinal);

// Makes the GPU's primary context current on this thread. It lives until the process ends, which frees it
// sooner than releasing it would.
CUcontext use_context(const Gpu& gpu);

// Of the current context's GPU.
uint64_t free_memory_bytes();

}  // namespace coalcheck::gpu
