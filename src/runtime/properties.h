// What a program is told about the GPU that --gpu names.
#pragma once

#include <cuda_runtime_api.h>

#include "timing/gpu_model.h"

namespace coalcheck::runtime {

inline constexpr uint32_t kUsualSharedBytes = 48
                                              << 10;  // For a block of a kernel that hasn't asked for more.

uint64_t memory_bytes(const timing::GpuModel& gpu);

cudaDeviceProp properties_of(const timing::GpuModel& gpu);

// Zero for a feature that the stand-in lacks.
int attribute_of(const timing::GpuModel& gpu, cudaDeviceAttr attribute);

}  // namespace coalcheck::runtime
