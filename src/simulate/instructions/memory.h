// Loads and stores, for the instructions that are made of them.
#pragma once

#include "simulate/lower/emitter.h"
#include "simulate/machine/memory_request.h"

namespace coalcheck::simulate {

// Takes the modifiers that only concern caches and ordering. Returns whether other threads' writes must show.
bool take_memory_hints(Emitter& e);

// Describes an access, and adds a site for each of `pieces`.
MemoryOperand make_operand(Emitter& e, const Address& address, coalcheck::Op op, uint32_t size_bytes,
                           std::span<const Piece> pieces);
// The same with one site for the whole access.
MemoryOperand make_operand(Emitter& e, const Address& address, coalcheck::Op op, uint32_t size_bytes);
// The same for a load of a matrix, or of a part of one. It has no site if ptxas drops the load.
MemoryOperand make_matrix_operand(Emitter& e, const Address& address, uint32_t size_bytes);

// The block's own kinds of memory that an operand may touch, as Cells.
uint8_t cells_of(const MemoryOperand& operand);

// Emits an op whose first input is the operand's address.
template <class Detail>
Op& emit_memory_op(Emitter& e, Handler run, const MemoryOperand& operand, std::span<const Value> outs,
                   std::span<const Value> ins, Detail detail) {
  Op& op = e.emit(run, Role::memory, outs, ins, std::move(detail));
  op.addresses = 1;
  op.reads_cells = operand.op != coalcheck::Op::store ? cells_of(operand) : 0;
  op.writes_cells = operand.op != coalcheck::Op::load ? cells_of(operand) : 0;
  return op;
}

// The operand's bytes go to or come from the values, in equal parts of at most 8.
std::vector<Value> emit_load(Emitter& e, Value base, const MemoryOperand& operand, size_t count);
void emit_store(Emitter& e, Value base, const MemoryOperand& operand, std::span<const Value> values);

// Tells the warp what a polling op finds in memory.
void note_poll(Warp& warp, const Op& op, const MemoryRequest& request, uint32_t size_bytes, LaneMask active);

}  // namespace coalcheck::simulate
