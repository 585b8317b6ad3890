// Reads the Python frames of the calling thread, through the C API of whichever Python the process has. It
// runs no Python code, which torch.compile would try to compile.
#pragma once

#include <cstdint>

#include "types/pytorch_call.h"

namespace coalcheck::pytorch {

bool has_python();

// Holds Python's GIL while it lives, so don't create one under a lock that a Python thread may wait for. On a
// thread that isn't Python's, it has no frames.
class PythonFrames {
 public:
  PythonFrames();
  PythonFrames(const PythonFrames&) = delete;
  PythonFrames& operator=(const PythonFrames&) = delete;
  ~PythonFrames();

  // Equal where the same lines are running. Zero without frames. It takes a few microseconds.
  uint64_t hash() const;

  // The frames and the module, with no operator. This takes far longer.
  Call describe() const;

  Interpreter interpreter() const;

 private:
  bool locked_ = false;
  int before_ = 0;  // The GIL's previous state.
};

}  // namespace coalcheck::pytorch
