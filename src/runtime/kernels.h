// What a program can ask about a kernel, and set for it.
#pragma once

#include "runtime/runtime.h"

namespace coalcheck::runtime {

struct Kernel {
  std::string symbol;
  Module& module;
  Module::Unit unit;
  const ptx::Function& function;
  std::vector<uint32_t> offsets;  // Each parameter's offset, followed by their total size.
  cudaFuncAttributes attributes;

  uint32_t most_cluster_blocks() const { return attributes.nonPortableClusterSizeAllowed != 0 ? 16 : 8; }
  // The launch's cluster size. Throws a Failure if it is empty or too large.
  Dim3 cluster_of(const cudaLaunchConfig_t& config) const;
  // How many of its blocks fit on one multiprocessor. Zero if none does.
  uint32_t resident_blocks(const timing::GpuModel& gpu, uint64_t threads, size_t dynamic_shared_bytes) const;
};

// `function` is the kernel's host stub, which also serves as its cudaKernel_t. Throws a Failure if it isn't a
// registered kernel, and CannotMeasure if the CPU can't execute it.
Kernel& kernel_of(Runtime& runtime, const void* function);

}  // namespace coalcheck::runtime
