// A slot is the device and pinned host memory for the counts of one launch in flight. After the launch, its
// own stream copies the table to the pinned memory and then sets a flag there. So the host never waits for a
// kernel, and needs no CUDA call to learn that one has ended.
#pragma once

#include <cuda.h>

#include <mutex>
#include <span>
#include <vector>

#include "gpu/sanitizer/table.h"

namespace coalcheck::inject {

class Slot {
 public:
  Slot(CUdeviceptr device, char* host) : device_(device), host_(host) {}

  CUdeviceptr device_table() const { return device_; }

  // The header of an empty table that suits a kernel with this much code.
  gpu::trace::Table start(uint64_t code_bytes, bool samples_all);
  size_t size_bytes() const;

  // Uses the slot for a graph's directory (see gpu::trace::Listing) instead of a table.
  std::span<gpu::trace::Listing> start_directory();

  // Whether the kernel has made its first request.
  bool started() const;

  // Queues the copy to the host and the flag. Call after the launch, with its context current.
  void copy_back(CUstream stream) const;
  bool arrived() const;
  const gpu::trace::Table& host_table() const;

 private:
  CUdeviceptr device_;
  char* host_;
  uint32_t capacity_ = 0;
};

// The slots of one context, whose memory goes with it. Any thread may call.
class Slots {
 public:
  // Fewer than `count` if no more are free.
  std::vector<Slot> take(size_t count);
  void give_back(const Slot& slot);
  size_t total() const;
  size_t limit() const;  // Falls to the total if memory runs out.

  // Allocates more slots in the current context. False at the limit. Throws if the first allocation fails.
  bool grow();

  // Any table's address. Zero before the first is allocated.
  CUdeviceptr any_table() const;

 private:
  mutable std::mutex mutex_;
  std::vector<Slot> free_;
  size_t total_ = 0;
  bool out_of_memory_ = false;
  CUdeviceptr any_table_ = 0;
};

}  // namespace coalcheck::inject
