// What a program is told about the GPU that --gpu names.
#pragma once

#include <cuda_runtime_api.h>

#include "timing/gpu_model.h"

namespace coalcheck::runtime {

inline constexpr int kMostLinearTexels = 1 << 28;

uint64_t memory_bytes(const timing::GpuModel& gpu);

cudaDeviceProp properties_of(const timing::GpuModel& gpu);

// The driver and the runtime number them alike. Zero for a feature that the stand-in lacks.
int attribute_of(const timing::GpuModel& gpu, int attribute);

}  // namespace coalcheck::runtime
