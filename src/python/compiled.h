// A kernel as a Python compiler left it.
#pragma once

#include <memory>
#include <string>

#include "launch/compile/ptxas.h"
#include "launch/launch.h"
#include "types/python_kernel.h"

namespace coalcheck::python {

struct Compiled {
  Language language = Language::triton;
  std::string compiler;  // With its version.
  std::string name;      // Of the Python function.
  std::string symbol;
  std::shared_ptr<const launch::Code> code;
};

// Fills in `code`, and `symbol` if that is empty. Without `resources`, the toolkit's ptxas is asked for them.
// Throws BadInput if the PTX can't be read, and CannotMeasure if it lacks the kernel.
Compiled load(Compiled named, std::string_view ptx, Arch arch,
              const std::optional<launch::KernelResources>& resources);

}  // namespace coalcheck::python
