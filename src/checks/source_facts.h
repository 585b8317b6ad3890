// What the checks may ask about a kernel's source. They work without any of it, as they must for a program
// that ships none, but their advice is then less exact.
#pragma once

#include <functional>

#include "types/declaration.h"
#include "types/measured.h"
#include "types/python_kernel.h"

namespace coalcheck {
class SourceFiles;
namespace simulate {
struct Program;
}
}  // namespace coalcheck

namespace coalcheck::checks {

struct SourceFacts {
  // Of the buffer that an access touches.
  std::function<Declaration(const MeasuredAccess&)> declaration = [](const MeasuredAccess&) {
    return Declaration{};
  };
  // For their accept comments. May be null.
  const SourceFiles* files = nullptr;
  const python::Kernel* python = nullptr;  // Set if the CPU runs a kernel of Triton, Numba or Warp.
  // For the data flow, as in simulate/facts/dependences.h. Null where a GPU ran code that the CPU never saw.
  const simulate::Program* program = nullptr;
};

}  // namespace coalcheck::checks
