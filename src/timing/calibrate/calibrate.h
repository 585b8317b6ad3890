// Measures a GPU's speeds with the small kernels of benchmarks.cu. It changes none of the GPU's settings.
#pragma once

#include "gpu/driver/device.h"
#include "timing/gpu_model.h"

namespace coalcheck::calibrate {

// Takes a few seconds and about 1.5 GiB of the GPU's memory. Throws CannotMeasure and Interrupted.
timing::GpuModel calibrate(const gpu::Gpu& gpu);

}  // namespace coalcheck::calibrate
