// Finds who called the stand-in runtime, from the stack. The lock must be held.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace coalcheck::runtime {

struct Caller {
  std::string file;     // The executable or the shared library.
  uint64_t offset = 0;  // The address as that file's symbols have it.
};

// The nearest first, without the stand-in's own frames.
std::vector<Caller> callers();

// The function's mangled name, valid until the process ends. Empty if the file is stripped.
const std::string& function_at(const Caller& caller);

// Throws CannotMeasure if the nearest caller is one of NVIDIA's closed libraries, or has a runtime of its
// own. Both talk to the driver in ways that aren't documented. Throws a Failure if it is a compiler.
void refuse_closed_caller();

}  // namespace coalcheck::runtime
