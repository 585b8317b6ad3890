// Describes an operator's arguments and results, so that it can be run again. It never reads a tensor's data.
#pragma once

#include <atomic>

#include "inject/pytorch/libtorch.h"

namespace coalcheck::pytorch {

// As c10::DeviceType numbers them.
enum class DeviceType : int8_t { cpu, cuda };

class Invocations {
 public:
  // Only operators that use `device` are described. Throws CannotMeasure if PyTorch lacks a function.
  Invocations(const LibTorch& torch, DeviceType device);

  // During the OnStart of any operator.
  void learn_tags(const Record& record);
  // During OnStart and OnEnd. Each returns false if there is nothing worth running again.
  bool start(const Record& record, Invocation& invocation);
  bool end(const Record& record, Invocation& invocation);

  // During the OnStart of an autograd.Function: its first few matrices that have an unaligned size.
  std::vector<Operand> odd_matrices(const Record& record) const;

  int32_t device_index() const { return device_index_; }  // Of the last tensor.

 private:
  void add(const Argument& value, std::vector<int64_t>& words);
  void add_list(std::span<const Argument> values, std::vector<int64_t>& words);
  void add_tensor(const TensorImpl* tensor, std::vector<int64_t>& words);

  const LibTorch& torch_;
  const DeviceType device_;
  bool (*is_subclass_)(const TensorImpl* const*);
  bool (*is_tracing_)();
  bool (*records_gradients_)();
  bool (*needs_gradient_)(const TensorImpl*);
  bool (*has_autocast_)(DeviceType);
  int8_t (*autocast_type_)(DeviceType);
  bool (*is_integer_list_)(const Argument*);
  LibTorch::Question<int32_t> device_type_of_;
  LibTorch::Question<int32_t> device_index_of_;
  // Versions differ in the tags from booleans on, but not in their order. The first list of sizes tells.
  std::atomic<uint32_t> list_tag_ = 0;
  std::atomic<int32_t> device_index_ = 0;
};

}  // namespace coalcheck::pytorch
