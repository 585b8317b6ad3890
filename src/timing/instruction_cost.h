// What a PTX instruction costs once ptxas has made machine code of it.
#pragma once

#include <optional>

#include "ptx/module.h"
#include "timing/recording.h"

namespace coalcheck::timing {

// Latencies count in those of a simple instruction, such as a multiply-add.
inline constexpr float kSharedLatency = 6;

struct InstructionCost {
  // For a memory instruction this is nothing, as ptxas merges and drops them: each request counts as one.
  Arithmetic arithmetic;
  float latency = 1;  // Until its result can be used.
  std::optional<Doubt> doubt;
};

InstructionCost cost_of(const ptx::Instruction& instruction);

}  // namespace coalcheck::timing
