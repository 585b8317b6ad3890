// The 128 bits of a machine instruction, from sm_70 to sm_120.
#pragma once

#include "gpu/lines/byte_reader.h"

namespace coalcheck::gpu {

inline constexpr uint64_t kInstructionBytes = 16;
inline constexpr uint16_t kAsyncCopy = 0x1ae;  // The opcode of LDGSTS.

struct Instruction {
  uint64_t low;
  uint64_t high;

  uint64_t opcode() const { return low & 0x1ff; }
  // At most 32 of them.
  uint32_t bits(uint32_t first, uint32_t count) const {
    const uint64_t rest = first >= 64 ? high >> (first - 64) : low >> first | high << 1 << (63 - first);
    return static_cast<uint32_t>(rest & ((uint64_t{1} << count) - 1));
  }
};

template <class Visit>
void for_each_instruction(std::string_view code, Visit visit) {
  ByteReader reader(code);
  for (uint64_t offset = 0; offset + kInstructionBytes <= code.size(); offset += kInstructionBytes) {
    visit(offset, reader.read<Instruction>());
  }
}

}  // namespace coalcheck::gpu
