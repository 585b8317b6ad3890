// Logic, shifts and bit fields.
#include <algorithm>
#include <functional>
#include <utility>

#include "simulate/instructions/opcodes.h"
#include "simulate/instructions/packing.h"

namespace coalcheck::simulate {
namespace {

template <class T>
constexpr uint32_t kBits = 8 * sizeof(T);

template <class Operator>
struct Logic {
  static constexpr Arithmetic kArithmetic = std::is_same_v<Operator, std::bit_and<>>  ? Arithmetic::bit_and
                                            : std::is_same_v<Operator, std::bit_or<>> ? Arithmetic::bit_or
                                                                                      : Arithmetic::bit_xor;
  template <class T>
  static T of(T a, T b) {
    return Operator{}(a, b);
  }
  static void of_predicates(Warp& warp, const MicroOp& op, LaneMask active) {
    Registers& registers = warp.registers;
    registers.write_predicate(
        op.first_out, of(registers.predicate(op.first_ins[0]), registers.predicate(op.first_ins[1])), active);
  }
};

// clang-format off
struct IsZero { template <class T> static T of(T a) { return a == 0 ? 1 : 0; } };
struct ShiftLeft : Means<Arithmetic::shift_left> { template <class T> static T of(T a, uint32_t by) { return by < kBits<T> ? a << by : 0; } };
struct CountOnes { template <class T> static uint32_t of(T a) { return std::popcount(a); } };
struct LeadingZeros { template <class T> static uint32_t of(T a) { return std::countl_zero(a); } };
// clang-format on

struct ShiftRight : Means<Arithmetic::shift_right> {
  template <class T>
  static T of(T a, uint32_t by) {
    if constexpr (std::is_signed_v<T>) return a >> (by < kBits<T> ? by : kBits<T> - 1);
    return by < kBits<T> ? a >> by : 0;
  }
};

struct Reverse {
  template <class T>
  static T of(T a) {
    T reversed = 0;
    for (uint32_t bit = 0; bit < kBits<T>; ++bit) reversed = reversed << 1 | (a >> bit & 1);
    return reversed;
  }
};

struct HighestBit {
  template <class T>
  static uint32_t of(T a, uint32_t as_shift) {
    const auto bits = static_cast<std::make_unsigned_t<T>>(std::cmp_less(a, 0) ? ~a : a);
    if (bits == 0) return ~0U;
    return as_shift != 0 ? std::countl_zero(bits) : kBits<T> - 1 - std::countl_zero(bits);
  }
};

template <class T>
T low_bits(uint32_t count) {
  return ShiftLeft::of<T>(1, count) - 1;
}

struct Extract {
  template <class T>
  static T of(T a, uint32_t position, uint32_t length) {
    using Bits = std::make_unsigned_t<T>;
    length &= 0xff;
    const Bits field = static_cast<Bits>(ShiftRight::of(a, position & 0xff)) & low_bits<Bits>(length);
    const bool negative =
        std::is_signed_v<T> && length != 0 && field >> (std::min(length, kBits<T>) - 1) != 0;
    return static_cast<T>(negative ? field | ~low_bits<Bits>(length) : field);
  }
};

struct Insert {
  template <class T>
  static T of(T field, T into, uint32_t position, uint32_t length) {
    const T mask = ShiftLeft::of(low_bits<T>(length & 0xff), position & 0xff);
    return (into & ~mask) | (ShiftLeft::of(field, position & 0xff) & mask);
  }
};

uint32_t limit_amount(uint32_t amount, uint32_t wraps) {
  return wraps != 0 ? amount % 32 : std::min(amount, 32U);
}

template <bool Left>
uint32_t funnel_shift(uint32_t low, uint32_t high, uint32_t by, uint32_t wraps) {
  const uint32_t amount = std::min(by & (wraps != 0 ? 31 : ~0U), 32U);
  const uint32_t up = Left ? amount : 32 - amount;
  const uint32_t down = 32 - up;
  // A shift by 32 takes two.
  return high << up / 2 << (up - up / 2) | low >> down / 2 >> (down - down / 2);
}

uint32_t bit_mask(uint32_t position, uint32_t length, uint32_t wraps) {
  return ShiftLeft::of(low_bits<uint32_t>(limit_amount(length, wraps)), limit_amount(position, wraps));
}

template <class T>
T extend_from(T a, uint32_t length, uint32_t wraps) {
  return Extract::of(a, 0, limit_amount(length, wraps));
}

uint32_t look_up_table(uint32_t a, uint32_t b, uint32_t c, uint32_t table) {
  uint32_t result = 0;
  for (uint32_t row = 0; row < 8; ++row) {
    result |= (0 - (table >> row & 1)) & ((row & 4) != 0 ? a : ~a) & ((row & 2) != 0 ? b : ~b) &
              ((row & 1) != 0 ? c : ~c);
  }
  return result;
}

uint32_t permute(uint32_t a, uint32_t b, uint32_t selectors) {
  uint32_t result = 0;
  for (uint32_t n = 0; n < 4; ++n) {
    const uint32_t selector = selectors >> 4 * n;
    const uint32_t byte = ((selector & 4) != 0 ? b : a) >> 8 * (selector & 3) & 0xff;
    result |= ((selector & 8) != 0 ? (byte >> 7) * 0xff : byte) << 8 * n;
  }
  return result;
}

uint32_t selectors_of_mode(uint64_t table, uint32_t choice) { return table >> 16 * (choice & 3) & 0xffff; }

uint32_t find_nth_set(uint32_t mask, uint32_t base, int32_t offset) {
  if (offset == 0) return base < 32 && (mask >> base & 1) != 0 ? base : ~0U;
  const int32_t step = offset > 0 ? 1 : -1;
  for (uint32_t bit = base; bit < 32; bit += step) {
    if ((mask >> bit & 1) != 0) offset -= step;
    if (offset == 0) return bit;
  }
  return ~0U;
}

template <class Math>
Value logic(Emitter& e, ptx::Type type, Value a, Value b) {
  if (type != ptx::kPredicate) return e.compute(for_bits<Math>(type), {a, b});
  return e.compute({vectorized<Math::of_predicates>,
                    Width::predicate,
                    2,
                    {Width::predicate, Width::predicate},
                    Math::kArithmetic},
                   {a, b});
}

template <class Operator>
void lower_logic(Emitter& e) {
  const ptx::Type type = e.type();
  e.write(0, logic<Logic<Operator>>(e, type, e.read(1, type), e.read(2, type)));
}

void lower_not(Emitter& e) {
  const ptx::Type type = e.type();
  e.write(0, logic<Logic<std::bit_xor<>>>(e, type, e.read(1, type),
                                          e.builder.constant(~uint64_t{0}, width_of(type))));
}

// The first `Typed` inputs have the instruction's type, and the others are amounts.
template <const Formula& (*Pick)(ptx::Type), size_t Typed = 1>
void lower_with_amounts(Emitter& e) {
  const ptx::Type type = e.type();
  std::vector<Value> inputs;
  for (size_t n = 1; n < e.operand_count(); ++n) inputs.push_back(e.read(n, n <= Typed ? type : ptx::kU32));
  e.write(0, e.compute(Pick(type), inputs));
}

void lower_find_bit(Emitter& e) {
  const ptx::Type type = e.type();
  e.write(0, e.compute(for_integer<HighestBit>(type), {e.read(1, type), e.word(e.has("shiftamt") ? 1 : 0)}));
}

void lower_clamped(Emitter& e, const Formula& formula) {
  std::vector<Value> inputs = read_inputs(e, e.type());
  inputs.push_back(e.word(e.required_choice({"clamp", "wrap"})));
  e.write(0, e.compute(formula, inputs));
}

void lower_funnel(Emitter& e) {
  lower_clamped(
      e, e.required_choice({"l", "r"}) == 0 ? kFormula<funnel_shift<true>> : kFormula<funnel_shift<false>>);
}

void lower_extend(Emitter& e) {
  lower_clamped(e, e.type().is_signed() ? kFormula<extend_from<int32_t>> : kFormula<extend_from<uint32_t>>);
}

template <auto Function>
void lower_words(Emitter& e) {
  e.write(0, e.compute(kFormula<Function>, read_inputs(e, e.type())));
}

void lower_permute(Emitter& e) {
  // For each mode, the selectors that the low two bits of the third input stand for.
  constexpr std::array<uint64_t, 6> kModes = {0x6543'5432'4321'3210, 0x0123'7012'6701'5670,
                                              0x3333'2222'1111'0000, 0x3333'3222'3211'3210,
                                              0x3210'2210'1110'0000, 0x3232'1010'3232'1010};
  const ptx::Type type = e.type();
  Value selectors = e.read(3, type);
  if (const auto mode = e.choice({"f4e", "b4e", "rc8", "ecl", "ecr", "rc16"})) {
    selectors = e.compute<selectors_of_mode>(e.wide(kModes.at(*mode)), selectors);
  }
  e.write(0, e.compute<permute>(e.read(1, type), e.read(2, type), selectors));
}

constexpr auto kBitOpcodes = std::to_array<Opcode>({
    {"and", lower_logic<std::bit_and<>>},
    {"or", lower_logic<std::bit_or<>>},
    {"xor", lower_logic<std::bit_xor<>>},
    {"not", lower_not},
    {"cnot", lower_with_amounts<for_bits<IsZero>>},
    {"lop3", lower_words<look_up_table>},
    {"shl", lower_with_amounts<for_bits<ShiftLeft>>},
    {"shr", lower_with_amounts<for_integer<ShiftRight>>},
    {"shf", lower_funnel},
    {"popc", lower_with_amounts<for_bits<CountOnes>>},
    {"clz", lower_with_amounts<for_bits<LeadingZeros>>},
    {"brev", lower_with_amounts<for_bits<Reverse>>},
    {"bfind", lower_find_bit},
    {"fns", lower_words<find_nth_set>},
    {"bfe", lower_with_amounts<for_integer<Extract>>},
    {"bfi", lower_with_amounts<for_bits<Insert>, 2>},
    {"bmsk", [](Emitter& e) { lower_clamped(e, kFormula<bit_mask>); }},
    {"szext", lower_extend},
    {"prmt", lower_permute},
});

}  // namespace

std::span<const Opcode> bit_opcodes() { return kBitOpcodes; }

}  // namespace coalcheck::simulate
