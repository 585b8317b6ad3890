#pragma once

namespace coalcheck::gpu {

// Whether anyone has started the driver in this process.
bool has_started();

// Throws as count_gpus does, but leaves the driver unstarted if it is. Once started, it has read
// CUDA_VISIBLE_DEVICES for good, and is of no use to a forked process.
void require_gpu();

}  // namespace coalcheck::gpu
