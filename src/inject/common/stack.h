// Tells from this thread's stack on whose behalf the driver is working.
#pragma once

#include <string>

namespace coalcheck::inject {

bool called_from_cupti();

enum class Maker {
  user,
  triton,   // The user wrote its kernels, but Triton lays out their shared memory.
  library,  // cuBLAS, cuDNN, PyTorch and the like.
  xla,      // JAX compiled it, or brought it along.
  nccl,     // Its kernels are counted only on request, and take seconds to patch.
};

// Call while a module is being loaded, which is when its kernels are first used. Tells who supplied it.
Maker maker_of_module();
// Likewise, the path of the library that is loading the module. Empty for the program itself.
std::string loader_of_module();

}  // namespace coalcheck::inject
