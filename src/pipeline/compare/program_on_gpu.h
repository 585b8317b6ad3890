// The runs of one version of a program on a GPU, for a comparison. Each function runs it once.
#pragma once

#include "compare/outputs.h"
#include "types/traffic.h"

namespace coalcheck::pipeline {

using Command = std::vector<std::string>;

// The time of all its launches, none of which is counted. Zero if some could not be timed.
double kernel_ns(const Command& command);

// Its copies to the host, as bare bytes. `truncated` is set if it has results that no copy shows, as in
// managed memory.
compare::Observed read_backs_on_gpu(const Command& command);

// What the CPU can learn about a program that it doesn't run, from a snapshot of each kernel's first launch.
class KernelSamples {
 public:
  KernelSamples(const Command& command, Arch arch);

  // A copy gets a type if every written buffer that is large enough to be its source has that type.
  void give_types(compare::Observed& copies) const;

  compare::Observed observed;  // The hazards in a sample of each kernel's blocks, other than faults.
  size_t kernels = 0;
  size_t executed = 0;  // Of those kernels.

  struct Written {
    std::string name;
    uint64_t size_bytes = UINT64_MAX;
    compare::Kind kind = compare::kU8;
  };

 private:
  std::vector<Written> written_;
};

// Adds a fault if the program failed.
void add_failure(const std::optional<std::string>& failure, compare::Observed& observed);

inline constexpr uint64_t kMaxOutputsFileBytes = 3 * compare::kMaxOutputBytes;

}  // namespace coalcheck::pipeline
