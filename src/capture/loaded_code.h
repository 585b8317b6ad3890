#pragma once

#include <vector>

#include "gpu/driver/resources.h"
#include "launch/launch.h"

namespace coalcheck::capture {

// A module on the GPU, whose variables can be put back as they were loaded. Loading it again would
// do that too, but the process crashes when a module is replaced while CUPTI's SASS metrics are on.
class LoadedCode {
 public:
  explicit LoadedCode(const launch::Code& code);

  const gpu::Module& module() const { return module_; }
  void reset_variables() const;

 private:
  struct Variable {
    CUdeviceptr address = 0;
    size_t size_bytes = 0;
    std::vector<std::byte> initial;  // Empty for zeros.
  };

  gpu::Module module_;
  std::vector<Variable> variables_;
};

}  // namespace coalcheck::capture
