// The video instructions that are behind CUDA's SIMD intrinsics, such as __vsubss4, and older CUB's shifts.
// An operand that selects or masks parts of a register is unsupported.
#include <algorithm>
#include <bit>

#include "simulate/instructions/opcodes.h"
#include "simulate/instructions/packing.h"

namespace coalcheck::simulate {
namespace {

// The comparisons are in the order of lower_packed's names.
enum class Operation : uint8_t { add, subtract, average, distance, min, max, eq, ne, lt, le, gt, ge };

// Travels to the handler as a constant input.
struct Form {
  Operation operation;
  uint8_t field_bits;
  uint16_t result_signed : 1;
  uint16_t a_signed : 1;
  uint16_t b_signed : 1;
  uint16_t saturates : 1;
  uint16_t sums : 12;
};

int32_t apply(Operation operation, int32_t a, int32_t b) {
  switch (operation) {
    case Operation::add: return a + b;
    case Operation::subtract: return a - b;
    case Operation::average: return (a + b + (a + b >= 0 ? 1 : 0)) >> 1;
    case Operation::distance: return std::abs(a - b);
    case Operation::min: return std::min(a, b);
    case Operation::max: return std::max(a, b);
    case Operation::eq: return a == b;
    case Operation::ne: return a != b;
    case Operation::lt: return a < b;
    case Operation::le: return a <= b;
    case Operation::gt: return a > b;
    case Operation::ge: return a >= b;
  }
  return 0;
}

uint32_t on_fields(uint32_t a, uint32_t b, uint32_t sum, uint32_t form_bits) {
  const auto form = std::bit_cast<Form>(form_bits);
  const uint32_t bits = form.field_bits;
  const int32_t mask = (1 << bits) - 1;
  const int32_t lowest = form.result_signed ? -(1 << (bits - 1)) : 0;
  uint32_t packed = 0;
  for (uint32_t shift = 0; shift < 32; shift += bits) {
    int32_t result = apply(form.operation, extended_field(a, shift, bits, form.a_signed),
                           extended_field(b, shift, bits, form.b_signed));
    if (form.saturates) result = std::clamp(result, lowest, lowest + mask);
    packed |= static_cast<uint32_t>(result & mask) << shift;
    sum += result;
  }
  return form.sums ? sum : packed;
}

// A comparison is lowered as `eq`. It names no type for its result.
template <Operation Named>
void lower_packed(Emitter& e) {
  Form form{Named, static_cast<uint8_t>(e.instruction.opcode.ends_with('4') ? 8 : 16)};
  size_t type = 0;
  if (Named == Operation::eq) {
    const size_t comparison = e.required_choice({"eq", "ne", "lt", "le", "gt", "ge"});
    form.operation = static_cast<Operation>(static_cast<size_t>(Named) + comparison);
  } else {
    form.result_signed = e.type(type++).is_signed();
    form.saturates = e.has("sat");
  }
  form.a_signed = e.type(type).is_signed();
  form.b_signed = e.type(type + 1).is_signed();
  form.sums = e.has("add");
  e.write(0, e.compute<on_fields>(e.read(1, ptx::kU32), e.read(2, ptx::kU32), e.read(3, ptx::kU32),
                                  e.word(std::bit_cast<uint32_t>(form))));
}

template <bool Left>
uint32_t shift_and_add(uint32_t value, uint32_t by, uint32_t addend) {
  return (by >= 32 ? 0 : Left ? value << by : value >> by) + addend;
}

template <bool Left>
void lower_shift(Emitter& e) {
  if (e.type(0) != ptx::kU32 || e.type(1) != ptx::kU32 || e.type(2) != ptx::kU32 || !e.has("clamp") ||
      !e.has("add")) {
    throw Unsupported{"only .u32.u32.u32.clamp.add is implemented"};
  }
  e.write(0,
          e.compute<shift_and_add<Left>>(e.read(1, ptx::kU32), e.read(2, ptx::kU32), e.read(3, ptx::kU32)));
}

constexpr auto kVideoOpcodes = std::to_array<Opcode>({
    {"vadd2", lower_packed<Operation::add>},
    {"vadd4", lower_packed<Operation::add>},
    {"vsub2", lower_packed<Operation::subtract>},
    {"vsub4", lower_packed<Operation::subtract>},
    {"vavrg2", lower_packed<Operation::average>},
    {"vavrg4", lower_packed<Operation::average>},
    {"vabsdiff2", lower_packed<Operation::distance>},
    {"vabsdiff4", lower_packed<Operation::distance>},
    {"vmin2", lower_packed<Operation::min>},
    {"vmin4", lower_packed<Operation::min>},
    {"vmax2", lower_packed<Operation::max>},
    {"vmax4", lower_packed<Operation::max>},
    {"vset2", lower_packed<Operation::eq>},
    {"vset4", lower_packed<Operation::eq>},
    {"vshl", lower_shift<true>},
    {"vshr", lower_shift<false>},
});

}  // namespace

std::span<const Opcode> video_opcodes() { return kVideoOpcodes; }

}  // namespace coalcheck::simulate
