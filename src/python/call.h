// A launch as Python describes it, and how it becomes one that the CPU can run.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "launch/launch.h"
#include "python/compiled.h"
#include "simulate/device.h"
#include "simulate/tensor_map.h"
#include "types/python_kernel.h"

namespace coalcheck::python {

// The whole allocation behind one or more arrays. Its start counts as 256 B-aligned, as it would be on a GPU.
struct Allocation {
  std::string name;
  uint64_t size_bytes = 0;
  std::byte* host = nullptr;     // Null for a meta tensor, which has no data.
  bool by_host_address = false;  // The kernel finds it in a table of the host's pointers.
};

struct Pointer {
  uint32_t at_byte = 0;  // In its argument.
  uint32_t allocation = 0;
  int64_t offset_bytes = 0;
};

// One parameter of the PTX.
struct Argument {
  std::string name;
  std::optional<int64_t> integer;                 // It takes the parameter's size.
  std::vector<std::byte> bytes;                   // For anything else.
  std::optional<simulate::TensorMap> tensor_map;  // Its address is the one pointer's.
  std::vector<Pointer> pointers;
};

struct Call {
  size_t kernel = 0;
  Dim3 grid;
  Dim3 block;
  Dim3 cluster;
  uint32_t shared_bytes = 0;
  std::vector<Allocation> allocations;
  std::vector<Array> arrays;
  std::vector<Argument> arguments;
  std::string label;

  bool has_all_data() const;
};

// A launch that reads the allocations' data, where they have any, into buffers of its own. Throws
// CannotMeasure if the arguments don't fit the kernel's parameters, and BadInput for a faulty tensor map.
launch::Launch to_trial(const Call& call, const Compiled& compiled);

// Lends a call's allocations to a device for as long as it lives, so that the kernel works on the arrays
// themselves.
class Loan {
 public:
  Loan(const Call& call, launch::Launch trial, simulate::Device& device);
  Loan(const Loan&) = delete;
  Loan& operator=(const Loan&) = delete;
  ~Loan();

  launch::Launch launch;

 private:
  void release();

  simulate::Device& device_;
  std::vector<uint64_t> addresses_;
};

// Puts back, when it ends, what a call's allocations held when it began.
class Snapshot {
 public:
  explicit Snapshot(const Call& call);
  Snapshot(const Snapshot&) = delete;
  Snapshot& operator=(const Snapshot&) = delete;
  ~Snapshot();

 private:
  std::vector<std::pair<std::byte*, std::vector<std::byte>>> saved_;
};

}  // namespace coalcheck::python
