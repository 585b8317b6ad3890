// What an instruction's lowering works with: it reads modifiers and operands, and emits ops.
//
// A modifier that the lowering never asks about makes the instruction unsupported, so nothing is skipped
// silently. Inputs are converted to the width that a handler reads, so no PTX can make one overrun a
// register.
#pragma once

#include <initializer_list>
#include <span>

#include "simulate/lower/builder.h"
#include "simulate/lower/formula.h"
#include "simulate/ptxas/accesses.h"

namespace coalcheck::simulate {

// The function being lowered.
struct FunctionContext {
  const ptx::Function& function;
  Value frame;
  Value allocated;  // As in Routine.
  uint32_t frame_bytes = 0;
  std::map<uint32_t, FrameField> fields;  // By variable.
  std::vector<Value> registers;           // A .b128 register has its low half here.
  std::map<uint32_t, Value> high_halves;
  std::map<uint32_t, std::vector<uint32_t>> joins;
  std::vector<std::vector<Piece>> machine_accesses;
  std::vector<bool> uses_library_table;
  std::vector<bool> used;  // Both by register. See ptxas/register_facts.h.
  std::vector<bool> varying;
};

struct Address {
  Value base;
  int64_t offset = 0;
  ptx::StateSpace space = ptx::StateSpace::generic;
  bool in_frame = false;  // A parameter of a call.
};

class Emitter {
 public:
  using Names = std::initializer_list<std::string_view>;

  Emitter(Builder& program_builder, FunctionContext& function_context, uint32_t instruction_index);

  bool has(std::string_view modifier);
  // Consumes the first unconsumed modifier that is among `names`, and returns its position in them.
  std::optional<size_t> choice(Names names);
  size_t required_choice(Names names);
  void ignore(Names names);
  // The rest of the first modifier that starts with `prefix`.
  std::optional<std::string_view> starting_with(std::string_view prefix);
  ptx::StateSpace space();
  // The instruction's `n`th type.
  ptx::Type type(size_t n = 0);
  void require_all_modifiers_known() const;

  size_t operand_count() const { return instruction.operands.size(); }
  const ptx::Operand& operand(size_t n) const;
  // The parts of a list, or the operand itself.
  static std::span<const ptx::Operand> parts(const ptx::Operand& operand);

  // Integers under 32 bits are extended to 32.
  Value read(const ptx::Operand& source, ptx::Type type);
  Value read(size_t n, ptx::Type type) { return read(operand(n), type); }
  // A value for each part of the operand, or two for a 128-bit part. Narrow integers may be left unextended.
  std::vector<Value> read_all(const ptx::Operand& source, ptx::Type type);
  void write(const ptx::Operand& target, Value value, bool is_signed = false);
  void write(size_t n, Value value) { write(operand(n), value); }
  void write_all(const ptx::Operand& target, std::span<const Value> values, bool is_signed = false);
  Address address(const ptx::Operand& source, ptx::StateSpace named_space);

  Value word(uint32_t bits) { return builder.constant(bits, Width::word); }
  Value wide(uint64_t bits) { return builder.constant(bits, Width::wide); }
  Value fit(Value value, Width width, bool is_signed = false);
  Value displaced(Value address, uint64_t by_bytes);
  // The low `type.bits()` of a word, extended as the type says.
  Value extend(Value value, ptx::Type type);

  Value compute(const Formula& formula, std::span<const Value> inputs);
  Value compute(const Formula& formula, std::initializer_list<Value> inputs) {
    return compute(formula, std::span(inputs.begin(), inputs.size()));
  }
  template <auto Function, class... Values>
  Value compute(Values... inputs) {
    return compute(kFormula<Function>, {inputs...});
  }
  // A temporary that the last op produced is moved, not copied: it can't be used again.
  void copy(Value target, Value source);

  MicroOp& emit(Handler run, Role role, std::span<const Value> outs = {}, std::span<const Value> ins = {});
  template <class Detail>
  MicroOp& emit(Handler run, Role role, std::span<const Value> outs, std::span<const Value> ins,
                Detail detail) {
    MicroOp& op = emit(run, role, outs, ins);
    op.erased_detail = std::make_shared<const Detail>(std::move(detail));
    return op;
  }
  std::vector<Value> temporaries(size_t count, Width width);

  Builder& builder;
  FunctionContext& context;
  const uint32_t index;
  const ptx::Instruction& instruction;

 private:
  Value literal(const ptx::Operand& source, ptx::Type type);
  Value variable_address(const ptx::Operand& variable);

  std::vector<bool> asked_;
  const size_t first_op_;
};

struct Opcode {
  enum class Domain { any, integer, floating };  // Of the instruction's last type.
  std::string_view name;
  void (*lower)(Emitter& e);
  Domain domain = Domain::any;
};

}  // namespace coalcheck::simulate
