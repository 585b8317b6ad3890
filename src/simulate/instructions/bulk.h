// Copies that one thread asks of the copy engine (TMA): of consecutive bytes, and of a box of a tensor.
#pragma once

#include "simulate/instructions/updates.h"
#include "simulate/machine/extent.h"

namespace coalcheck::simulate {

inline constexpr uint32_t kBulkUnitBytes = 16;

void lower_bulk_copy(Emitter& e);
void lower_tensor_copy(Emitter& e);

// What all forms have in common.
struct BulkForm {
  // The first inputs of the op. Addresses are generic, and a tensor's is that of its map.
  enum Input : size_t { kTo, kFrom, kBarrier, kRanks, kFirstExtra };

  ptx::StateSpace to, from;
  bool signals;
  bool multicasts;
  std::optional<Update> update;

  // Consumes the instruction's modifiers.
  explicit BulkForm(Emitter& e);
  // `barrier` is the position of that operand, if there is one. `extras` become the later inputs.
  MicroOp& emit(Emitter& e, Handler run, size_t barrier, std::span<const Value> extras) const;

  // Calls `write` with each address that the data goes to, and signals the barriers.
  void deliver(const Requester& by, uint32_t size_bytes,
               const std::function<void(uint64_t address)>& write) const;
  // Writes the bytes, or updates memory with them as elements of `type`.
  void store(const Requester& by, uint64_t address, std::span<const std::byte> bytes, Sources sources,
             ptx::Type type, uint32_t alignment_bytes) const;
};

// The generic address that an operand names in a state space.
Value generic_address(Emitter& e, const ptx::Operand& operand, ptx::StateSpace space);

}  // namespace coalcheck::simulate
