// Descriptions of GPUs, which `Settings::gpu` takes as files.
#pragma once

#include <string>

namespace coalcheck::api {

// Measures the GPU with this number, and returns the text of its description.
std::string calibrate(int device);

// Whether the file holds such a description.
bool describes_gpu(const std::string& path);

}  // namespace coalcheck::api
