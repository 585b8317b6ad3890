#include "ptx/blank.h"

#include <algorithm>

#include "ptx/parse.h"

namespace coalcheck::ptx {

void blank_out(std::string& text, const Function& function) {
  std::replace_if(
      text.begin() + function.text.begin, text.begin() + function.text.end, [](char c) { return c != '\n'; },
      ' ');
}

std::string without_other_kernels(std::string text, const std::string& kernel) {
  const Module module = parse(text, "the PTX");
  std::set<uint32_t> named;
  const auto note = [&](const Operand& operand) {
    if (operand.kind == Operand::Kind::function) named.insert(operand.index);
  };
  for (const Function& function : module.functions) {
    for (const Instruction& instruction : function.body) std::ranges::for_each(instruction.operands, note);
  }
  for (const Variable& variable : module.variables) {
    std::ranges::for_each(variable.pointers, note, &Variable::Pointer::target);
  }
  for (uint32_t index = 0; index < module.functions.size(); ++index) {
    const Function& function = module.functions[index];
    if (function.is_kernel && function.name != kernel && !named.contains(index)) blank_out(text, function);
  }
  return text;
}

}  // namespace coalcheck::ptx
