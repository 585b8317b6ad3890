// The parts of a process's own PyTorch that tell which operator is running.
//
// PyTorch announces each operator to the callbacks of at::RecordFunction, as it does for its own profiler.
// Unlike a dispatch mode in Python, that changes no choice of kernel, and also covers the backward pass. But
// it is a C++ interface, and coalcheck is built without PyTorch's headers. So the structs below restate the
// layouts that it has had from 2.7 to 2.14, and `is_as_expected` checks them before they are trusted.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>

#include "support/shared_library.h"
#include "types/pytorch_call.h"

namespace coalcheck::pytorch {

struct TensorImpl;

// c10::IValue
struct Argument {
  enum class Tag : uint32_t { tensor = 1, real = 3, integer = 5 };

  union {
    const TensorImpl* tensor;
    int64_t integer;
    const std::byte* object;  // A list or a string.
  };
  Tag tag;
};

struct Record;
using State = std::unique_ptr<char>;  // What a callback could keep with a record. These keep nothing.
using OnStart = State (*)(const Record&);
using OnEnd = void (*)(const Record&, void* state);

// The start of at::RecordFunction.
struct Record {
  enum class Scope : uint8_t { function, backward };

  const void* virtual_table;
  std::array<uint64_t, 10> callbacks;
  uint64_t thread;
  Scope scope;
  std::array<uint64_t, 11> states_and_name;
  bool is_operator;  // Otherwise it is a named region, such as an autograd.Function.
  int64_t sequence;  // The number of the autograd node that it creates, or in the backward pass runs.
  const Argument* first_argument;
  uint64_t argument_count;
  std::array<uint64_t, 7> keywords;
  const Argument* first_result;
  const Argument* end_of_results;
  const Argument* end_of_room;
  uint64_t forward_thread;

  // Valid only during the OnStart callback.
  std::span<const Argument> arguments() const { return {first_argument, argument_count}; }
  // And this during OnEnd.
  std::span<const Argument> results() const { return {first_result, end_of_results}; }
};

// An operator that is running. Its tensors live at least as long.
struct OpenOperator {
  const Record* record = nullptr;
  std::array<const TensorImpl*, 4> tensors{};  // Up to the first null.
  int64_t dim = kNoDim;

  OpenOperator() = default;
  OpenOperator(const Record& started, std::string_view overload);
};

class LibTorch {
 public:
  static bool is_loaded();

  // The callbacks then hear of operators and autograd's nodes on all threads. Throws CannotMeasure if
  // PyTorch lacks a function.
  LibTorch(OnStart on_start, OnEnd on_end);

  // Turns the callbacks on or off. An operator whose OnStart was called still gets its OnEnd.
  void announce(bool on) const { (on ? enable_ : disable_)(handle_); }

  // Checks our struct layouts against a forward-pass operator, during its OnStart callback.
  bool is_as_expected(const Record& record) const;

  const char* name_of(const Record& record) const { return name_(&record); }
  const char* overload_of(const Record& record) const { return overload_(&record); }
  // What this thread's next autograd node will be numbered.
  uint64_t next_sequence() const { return next_sequence_(); }

  // Only for an operator that is launching a kernel. At other times its tensors may be torch.compile's fake
  // ones, for which these queries fail noisily.
  Operator describe(const OpenOperator& open) const;

  // Returns false unless it is an ordinary tensor. It must not be a fake one.
  bool read(const TensorImpl* tensor, Operand& operand) const;

  // Getters from PyTorch's stable C interface. They return zero on success.
  template <class T>
  using Question = int32_t (*)(const TensorImpl* const*, T*);

  const SharedLibrary& library() const { return library_; }

 private:
  SharedLibrary library_;
  const char* (*overload_)(const Record*) = nullptr;
  const char* (*name_)(const Record*) = nullptr;
  uint64_t (*next_sequence_)() = nullptr;
  void (*enable_)(uint64_t) = nullptr;
  void (*disable_)(uint64_t) = nullptr;
  Question<int32_t> layout_ = nullptr;  // Null before 2.9. It rules out jagged tensors, which have no sizes.
  Question<int32_t> type_ = nullptr;
  Question<int64_t> rank_ = nullptr;
  Question<int64_t> offset_ = nullptr;
  Question<const int64_t*> sizes_ = nullptr;
  Question<const int64_t*> strides_ = nullptr;
  const void* plain_tensors_ = nullptr;  // The vtable of ordinary tensors: not sparse, nested or wrapped.
  uint64_t handle_ = 0;
};

}  // namespace coalcheck::pytorch
