// Loads and stores, for the instructions that are made of them.
#pragma once

#include "simulate/instructions/moving.h"
#include "simulate/lower/emitter.h"

namespace coalcheck::simulate {

// Consumes the cache and ordering modifiers. Returns whether the access must see other threads' writes.
bool take_memory_hints(Emitter& e);

// Describes an access, and adds a site for each of `pieces`.
MemoryOperand make_operand(Emitter& e, const Address& address, Op op, uint32_t size_bytes,
                           std::span<const Piece> pieces);
// The same with one site for the whole access.
MemoryOperand make_operand(Emitter& e, const Address& address, Op op, uint32_t size_bytes);
// The same for a load of a matrix, or of a part of one. It has no site if ptxas drops the load.
MemoryOperand make_matrix_operand(Emitter& e, const Address& address, uint32_t size_bytes);

// The kinds of memory that an operand may touch, as Cells.
uint8_t cells_of(const MemoryOperand& operand);

// Emits an op whose first input is the operand's address.
template <class Detail>
MicroOp& emit_memory_op(Emitter& e, Handler run, const MemoryOperand& operand, std::span<const Value> outs,
                        std::span<const Value> ins, Detail detail) {
  MicroOp& op = e.emit(run, Role::memory, outs, ins, std::move(detail));
  op.addresses = 1;
  e.builder.claim_sites();
  op.reads_cells = operand.op != Op::store ? cells_of(operand) : 0;
  op.writes_cells = operand.op != Op::load ? cells_of(operand) : 0;
  return op;
}

// Gives the op a route, if the mover has a fast path. The op's detail must start with the operand.
void add_route(Emitter& e, MicroOp& op, const Mover& mover, const MemoryOperand& operand);

// The operand's bytes are split evenly among the values, with at most 8 bytes in each.
std::vector<Value> emit_load(Emitter& e, Value base, const MemoryOperand& operand, size_t count);
void emit_store(Emitter& e, Value base, const MemoryOperand& operand, std::span<const Value> values);

}  // namespace coalcheck::simulate
