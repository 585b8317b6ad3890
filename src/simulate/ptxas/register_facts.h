// What a compiler can tell about a function's registers without running it.
#pragma once

#include <vector>

#include "ptx/module.h"

namespace coalcheck::simulate {

// The registers that the instruction writes.
std::vector<uint32_t> defined_registers(const ptx::Instruction& instruction);

// The registers that it reads, with its guard.
std::vector<uint32_t> read_registers(const ptx::Instruction& instruction);

// For each register, or for one operand: whether its value may differ between lanes.
std::vector<bool> varying_registers(const ptx::Function& function);
bool varies(const ptx::Operand& operand, const std::vector<bool>& varying);

// For each register, whether anything observable depends on it.
std::vector<bool> used_registers(const ptx::Function& function);

// For each value, a power of two up to 16 that it is provably a multiple of.
class Alignments {
 public:
  Alignments(const ptx::Module& module, const ptx::Function& function);

  uint32_t of(const ptx::Operand& operand) const;

 private:
  uint32_t of_result(const ptx::Instruction& instruction) const;
  void propagate(const ptx::Function& function);
  void learn_from_accesses(const ptx::Function& function);

  const ptx::Module& module_;
  std::vector<uint32_t> registers_;
};

// Whether a memory instruction is neither volatile nor has a memory ordering.
bool is_plain(const ptx::Instruction& instruction);

// The size of an `ld` or `st`, and zero for other instructions.
uint32_t access_bytes(const ptx::Instruction& instruction);

}  // namespace coalcheck::simulate
