// Interns a process's Calls and Callers, so that launches can be grouped by pointer. Thread-safe.
#pragma once

#include <mutex>
#include <unordered_map>

#include "inject/pytorch/python.h"

namespace coalcheck::pytorch {

// Equal for operators that launch the same kernels in the same way: their operands have the same types, order
// of axes and alignment, and sizes within one power of two. So a varying batch size makes few callers.
uint64_t layout_hash(const Operator& op);

class Callers {
 public:
  // A call with no operator, for the frames that are running.
  const Call* place(const PythonFrames& frames);

  // Appends `outer`'s frames to `inner`'s, for Python code that runs during the backward pass.
  const Call* within(const Call* inner, const Call* outer);

  // Of operators with the same layout_hash, these keep the first.
  const Call* call(const Call* place, const Operator& written);
  const Caller* caller(const Call* call, std::string_view backward, const Operator& launching);

  const Call* nowhere() const { return &nowhere_; }

 private:
  template <class T, class Make>
  const T* find(std::unordered_map<uint64_t, T>& known, uint64_t key, const T& if_full, Make make);

  const Call nowhere_;
  const Caller nobody_;
  std::mutex mutex_;
  std::unordered_map<uint64_t, Call> calls_;
  std::unordered_map<uint64_t, Caller> callers_;
};

}  // namespace coalcheck::pytorch
