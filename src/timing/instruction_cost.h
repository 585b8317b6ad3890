// What a PTX instruction costs once ptxas has made machine code of it.
#pragma once

#include <optional>

#include "ptx/module.h"
#include "timing/recording.h"

namespace coalcheck::timing {

// Latencies are in units of a simple instruction's latency, such as a multiply-add's.
inline constexpr float kSharedLatency = 6;

struct InstructionCost {
  // Zero for a memory instruction, since ptxas merges and drops those. Each request counts as one instead.
  Arithmetic arithmetic;
  float latency = 1;  // Until its result can be used.
  std::optional<Doubt> doubt;
};

InstructionCost cost_of(const ptx::Instruction& instruction);

}  // namespace coalcheck::timing
