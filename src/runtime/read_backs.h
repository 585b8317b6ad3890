// For `coalcheck compare`: keeps what a program reads back from the GPU, and watches its kernels.
#pragma once

#include <filesystem>

#include "compare/watch.h"
#include "simulate/device.h"

namespace coalcheck::runtime {

class ReadBacks {
 public:
  // `file` is inject::Options::outputs_file.
  ReadBacks(std::filesystem::path file, simulate::Device& device);

  // After a launch. The host reads managed and pinned memory without a call, so what a kernel left there
  // counts as read back. Only the last state of each allocation is kept.
  void launched();
  // After a copy. These are the program's addresses, and `bytes` are those that were copied.
  void copied(uint64_t to, uint64_t from, std::span<const std::byte> bytes);
  void freeing(uint64_t address);
  void save();

  compare::Watch watch;

 private:
  bool has_room(uint64_t size_bytes);

  std::filesystem::path file_;
  simulate::Device& device_;
  std::vector<compare::Output> outputs_;
  std::map<uint64_t, compare::Output> host_visible_;  // By address, until they are freed.
  uint64_t kept_bytes_ = 0;
};

}  // namespace coalcheck::runtime
