// The lengths here are those of the usual path through the code that ptxas makes for sm_90, as nvdisasm
// shows it. Most PTX instructions become one instruction.
#include "timing/instruction_cost.h"

#include <algorithm>

namespace coalcheck::timing {
namespace {

constexpr float kSpecialLatency = 5;
constexpr float kDoubleLatency = 2;

InstructionCost simple(double instructions) {
  return {{.instructions = instructions}, static_cast<float>(std::min(instructions, 1.0))};
}

InstructionCost on_integer_unit(double instructions) {
  return {{.instructions = instructions, .integer = instructions}, static_cast<float>(instructions)};
}

// A first guess from the special-function unit, and then steps that refine it. Most of them are in series.
InstructionCost refined(double instructions, double special, double doubles = 0, double integer = 0) {
  return {{.instructions = instructions, .integer = integer, .special = special, .doubles = doubles},
          static_cast<float>(special * kSpecialLatency + doubles + (instructions - special) / 2)};
}

bool has_literal(const ptx::Instruction& instruction) {
  return instruction.operands.back().kind == ptx::Operand::Kind::integer;
}

// An immediate holds only the upper half of a double. Any other constant takes two moves.
double moves_for_doubles(const ptx::Instruction& instruction) {
  const auto is_long = [](const ptx::Operand& operand) {
    return operand.kind == ptx::Operand::Kind::real && static_cast<uint32_t>(operand.value) != 0;
  };
  return instruction.has("f64")
             ? 2.0 * static_cast<double>(std::ranges::count_if(instruction.operands, is_long))
             : 0;
}

InstructionCost conversion_cost(ptx::Type to, ptx::Type from) {
  if (to.is_integer() && from.is_integer()) return simple(0.5);  // Often folded into what uses it.
  // Conversions to and from 64 bits, and from floats to whole numbers, go through the special-function unit.
  if (to.bits() == 64 || from.bits() == 64 || to.is_integer() || to == from) return refined(1, 1);
  return on_integer_unit(1);
}

InstructionCost double_cost(const ptx::Instruction& instruction) {
  if (instruction.has("approx") && instruction.has("ftz")) return refined(1, 1);
  if (instruction.is_any({"div", "sqrt"})) return refined(16, 1, 8);
  if (instruction.is_any({"rcp", "rsqrt"})) return refined(12, 1, 5);
  if (instruction.is_any({"neg", "abs"})) return simple(0);
  if (instruction.is_any({"selp", "copysign"})) return on_integer_unit(2);
  return {{.instructions = 1 + moves_for_doubles(instruction), .doubles = 1}, kDoubleLatency};
}

InstructionCost float_cost(const ptx::Instruction& instruction) {
  const bool approximate = instruction.has("approx") || instruction.has("full");
  if (instruction.is_any({"div", "rcp", "sqrt"}) && !approximate) return refined(10, 1, 0, 1);
  if (instruction.is_any({"sin", "cos", "tanh"})) return refined(2, 1);
  // Without .ftz, three more instructions scale tiny numbers.
  if (approximate) {
    return refined((instruction.has("ftz") ? 1 : 4) + (instruction.opcode == "div" ? 1 : 0), 1);
  }
  if (instruction.is_any({"neg", "abs"})) return simple(0);  // They become operand modifiers.
  return instruction.is_any({"min", "max", "setp", "set", "selp"}) ? on_integer_unit(1) : simple(1);
}

InstructionCost integer_cost(const ptx::Instruction& instruction, ptx::Type type) {
  const bool wide = type.bits() == 64;
  if (instruction.is_any({"div", "rem"})) {
    // A 64-bit division first checks whether 32 bits will do, and nvcc writes that check into the PTX.
    if (has_literal(instruction)) return on_integer_unit(wide ? 10 : 4);
    return wide ? refined(70, 3, 0, 30) : refined(type.is_signed() ? 22 : 17, 3, 0, 9);
  }
  if (instruction.is_any({"popc", "clz", "bfind", "brev"})) return refined(wide ? 3 : 1, wide ? 2 : 1);
  if (instruction.is_any({"mul", "mad"})) {
    // An index times its element's size is fused with the addition that follows.
    if (instruction.has("wide") && has_literal(instruction)) return simple(0);
    return simple(wide ? 4 : 1);
  }
  // Additions and left shifts can go to either of two units. Of 64 bits, about half are fused or folded into
  // an address.
  if (instruction.is_any({"add", "sub", "shl"})) return simple(wide ? 1.5 : 1);
  return on_integer_unit(wide ? 2 : 1);
}

}  // namespace

InstructionCost cost_of(const ptx::Instruction& instruction) {
  if (instruction.is_any({"mma", "wgmma"}) || instruction.has("mma")) {
    return {{.instructions = 1}, 1, Doubt::tensor_cores};
  }
  if (instruction.is_any({"tex", "tld4", "suld", "sust"}) || instruction.has("bulk")) {
    return {{.instructions = 1}, 1, Doubt::unmodelled};
  }
  if (instruction.is_any({"ld", "ldu", "st", "atom", "red", "cp", "ldmatrix", "stmatrix", "wmma", "cvta"})) {
    return simple(0);
  }
  if (instruction.opcode == "mov") {
    return simple(
        instruction.operands.back().kind == ptx::Operand::Kind::special ? 1 : moves_for_doubles(instruction));
  }
  if (instruction.is_any({"shfl", "match", "redux"})) {
    return {{.instructions = 1, .shuffles = 1}, kSharedLatency};
  }

  std::vector<ptx::Type> types;
  for (const std::string& modifier : instruction.modifiers) {
    if (const std::optional<ptx::Type> type = ptx::parse_type(modifier)) types.push_back(*type);
  }
  if (types.empty() || instruction.operands.empty()) return simple(1);
  if (types.back() == ptx::kPredicate) return simple(0.5);  // Often folded into a comparison.
  if (instruction.opcode == "cvt") return conversion_cost(types.front(), types.back());
  if (types.back() == ptx::kF64) return double_cost(instruction);
  return types.back().is_float() ? float_cost(instruction) : integer_cost(instruction, types.back());
}

}  // namespace coalcheck::timing
