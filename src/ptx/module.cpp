#include "ptx/module.h"

#include <algorithm>

#include "support/numbers.h"

namespace coalcheck::ptx {

std::optional<StateSpace> parse_space(std::string_view name) {
  name = name.substr(0, name.find("::"));
  if (name == "global") return StateSpace::global;
  if (name == "shared") return StateSpace::shared;
  if (name == "local") return StateSpace::local;
  if (name == "const") return StateSpace::constant;
  if (name == "param") return StateSpace::parameter;
  return std::nullopt;
}

bool Instruction::is_any(std::initializer_list<std::string_view> opcodes) const {
  return std::ranges::find(opcodes, opcode) != opcodes.end();
}

bool Instruction::has(std::string_view modifier) const {
  return std::ranges::find(modifiers, modifier) != modifiers.end();
}

StateSpace Instruction::space() const {
  for (const std::string& modifier : modifiers) {
    if (const auto space = parse_space(modifier)) return *space;
  }
  return StateSpace::generic;
}

uint32_t Instruction::vector_size() const { return has("v2") ? 2 : has("v4") ? 4 : has("v8") ? 8 : 1; }

std::string Instruction::mnemonic() const {
  std::string text = opcode;
  for (const std::string& modifier : modifiers) text += '.' + modifier;
  return text;
}

bool Variable::is_compilers_own() const {
  return name.starts_with('$') || name.starts_with("__unnamed_") || name.starts_with("__const_") ||
         is_math_table();
}

std::set<uint32_t> Function::named_variables() const {
  std::set<uint32_t> named;
  for (const Instruction& instruction : body) {
    for (const Operand& operand : instruction.operands) {
      if (operand.base().kind == Operand::Kind::variable) named.insert(operand.base().index);
    }
  }
  return named;
}

const Function* Module::find_function(std::string_view symbol) const {
  const auto found = std::ranges::find(functions, symbol, &Function::name);
  return found == functions.end() ? nullptr : &*found;
}

std::vector<uint32_t> Module::parameter_offsets(const Function& function) const {
  std::vector<uint32_t> offsets;
  uint32_t end = 0;
  for (const uint32_t index : function.parameters) {
    const Variable& parameter = variables[index];
    offsets.push_back(round_up(end, parameter.alignment_bytes));
    end = offsets.back() + static_cast<uint32_t>(parameter.size_bytes);
  }
  offsets.push_back(end);
  return offsets;
}

}  // namespace coalcheck::ptx
