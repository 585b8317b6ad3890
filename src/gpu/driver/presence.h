#pragma once

namespace coalcheck::gpu {

// Whether anyone has started the driver in this process.
bool has_started();

// Throws as count_gpus does, but without initializing the driver in this process. Once initialized, the
// driver has read CUDA_VISIBLE_DEVICES for good, and is of no use to a forked child.
void require_gpu();

}  // namespace coalcheck::gpu
