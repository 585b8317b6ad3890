// Launches kernels on a GPU, one at a time. All launches share one allocation, and each module is loaded
// once.
#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <vector>

#include "capture/loaded_code.h"
#include "capture/placement.h"
#include "gpu/driver/device.h"
#include "gpu/driver/resources.h"
#include "launch/launch.h"

namespace coalcheck::capture {

using Seconds = std::chrono::duration<double>;

class Runner {
 public:
  Runner(const gpu::Gpu& gpu, Seconds timeout);

  const gpu::Gpu& gpu() const { return gpu_; }
  CUcontext context() const { return context_; }
  // What a launch's buffers may take.
  uint64_t memory_bytes() const { return memory_bytes_; }

  // For launches whose buffers of one name have the same contents. Where there is room, a copy of those
  // stays on the GPU, which makes filling a buffer again much faster.
  void keep_contents() { keeps_contents_ = true; }

  // Fills the buffers and readies the kernel, for this thread to start. Both arguments must last until the
  // next call.
  void load(const launch::Launch& launch, const Placement& placement);
  // Undoes what the kernel wrote to its buffers and to its module's variables.
  void restore();
  // Pushes the buffers out of the L2 cache by writing other memory. This launches no kernel.
  void evict();
  // Does so by reading too, which leaves nothing for the next kernel to write back.
  void evict_cleanly();
  void start();
  // The contents of one of the launch's buffers.
  std::vector<std::byte> read(size_t buffer) const;
  // Throws BadInput if the kernel faults or outlasts the timeout by more than `grace`, and Interrupted.
  void wait(Seconds grace = {});

 private:
  CUdeviceptr address_of(size_t buffer) const;
  void load_kernel();
  void fill(bool only_written);
  void pack_parameters();
  void explain_fault(CUresult result) const;

  gpu::Gpu gpu_;
  Seconds timeout_;
  CUcontext context_;
  uint64_t memory_bytes_;
  gpu::DeviceMemory memory_;
  uint64_t allocated_bytes_ = 0;
  bool keeps_contents_ = false;
  std::map<std::pair<std::string, uint64_t>, gpu::DeviceMemory> kept_;  // By a buffer's name and size.
  gpu::DeviceMemory eviction_memory_;
  gpu::Module reader_;  // Of the eviction memory.
  std::map<std::shared_ptr<const launch::Code>, LoadedCode> modules_;

  const launch::Launch* launch_ = nullptr;
  const Placement* placement_ = nullptr;
  CUfunction kernel_ = nullptr;
  std::vector<std::byte> parameters_;
  std::vector<gpu::Texture> textures_;
};

}  // namespace coalcheck::capture
