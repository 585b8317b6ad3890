// Integer arithmetic. It wraps, so it is done on unsigned types wherever the sign makes no difference.
#include <algorithm>
#include <limits>

#include "simulate/instructions/opcodes.h"
#include "simulate/instructions/packing.h"

namespace coalcheck::simulate {
namespace {

__extension__ using Int128 = __int128;
__extension__ using Uint128 = unsigned __int128;

template <class T>
using Unsigned = std::make_unsigned_t<T>;
template <class T>
using Doubled = std::conditional_t<sizeof(T) == 4, std::conditional_t<std::is_signed_v<T>, int64_t, uint64_t>,
                                   std::conditional_t<std::is_signed_v<T>, Int128, Uint128>>;

// clang-format off
struct Add : Means<Arithmetic::add> { template <class T> static T of(T a, T b) { return a + b; } };
struct Subtract : Means<Arithmetic::subtract> { template <class T> static T of(T a, T b) { return a - b; } };
struct Multiply : Means<Arithmetic::multiply> { template <class T> static T of(T a, T b) { return a * b; } };
struct MultiplyAdd : Means<Arithmetic::multiply_add> { template <class T> static T of(T a, T b, T c) { return a * b + c; } };
struct MultiplyHigh : Means<Arithmetic::multiply_high> { template <class T> static T of(T a, T b) { return static_cast<T>(Doubled<T>{a} * b >> 8 * sizeof(T)); } };
struct Negate { template <class T> static T of(T a) { return 0 - a; } };
struct Invert { template <class T> static T of(T a) { return ~a; } };
struct Absolute { template <class T> static T of(T a) { return a >> (8 * sizeof(T) - 1) != 0 ? 0 - a : a; } };
struct Minimum : Means<Arithmetic::minimum> { template <class T> static T of(T a, T b) { return a < b ? a : b; } };
struct Maximum : Means<Arithmetic::maximum> { template <class T> static T of(T a, T b) { return a < b ? b : a; } };
struct AddCarrying { template <class T> static T of(T a, T b, uint32_t carry) { return a + b + carry; } };
struct CarryOf { template <class T> static uint32_t of(T a, T b, uint32_t carry) { return (Doubled<T>{a} + b + carry) >> 8 * sizeof(T); } };
// clang-format on

// A GPU gives all ones for a division by zero, and doesn't trap.
struct Divide : Means<Arithmetic::divide> {
  template <class T>
  static T of(T a, T b) {
    const bool negates = std::is_signed_v<T> & (b == static_cast<T>(-1));
    const T divisor = (b == 0) | negates ? 1 : b;
    // Words divide exactly as doubles, for which there are vector instructions.
    const T quotient =
        sizeof(T) == 4 ? static_cast<T>(static_cast<double>(a) / static_cast<double>(divisor)) : a / divisor;
    const Unsigned<T> flip = negates ? ~Unsigned<T>{0} : 0;
    return static_cast<T>(((quotient ^ flip) - flip) | (b == 0 ? ~Unsigned<T>{0} : 0));
  }
};

struct Remainder : Means<Arithmetic::remainder> {
  template <class T>
  static T of(T a, T b) {
    const Unsigned<T> rest = a - static_cast<Unsigned<T>>(Divide::of(a, b)) * b;
    return static_cast<T>(rest | (b == 0 ? ~Unsigned<T>{0} : 0));
  }
};

struct SumOfDifference {
  template <class T>
  static T of(T a, T b, T c) {
    const auto difference =
        static_cast<Unsigned<T>>(std::max(a, b)) - static_cast<Unsigned<T>>(std::min(a, b));
    return static_cast<T>(difference + static_cast<Unsigned<T>>(c));
  }
};

template <class T>
Doubled<T> multiply_wide(T a, T b) {
  return Doubled<T>{a} * b;
}

template <int Sign>
int32_t add_saturating(int32_t a, int32_t b) {
  return static_cast<int32_t>(std::clamp<int64_t>(a + int64_t{Sign} * b, INT32_MIN, INT32_MAX));
}

template <class T>
uint32_t multiply_24(T a, T b, uint32_t shift) {
  const auto low_24 = [](T value) { return int64_t{extended_field(value, 0, 24, std::is_signed_v<T>)}; };
  return static_cast<uint32_t>(low_24(a) * low_24(b) >> shift);
}

// The sum of the products of the fields of `a` and the bytes of `b`. `signs` has bit 0 for a and bit 1 for b.
template <uint32_t FieldBits>
uint32_t dot_product(uint32_t a, uint32_t b, uint32_t sum, uint32_t signs) {
  for (uint32_t n = 0; n < 32 / FieldBits; ++n) {
    sum += extended_field(a, n * FieldBits, FieldBits, (signs & 1) != 0) *
           extended_field(b, n * 8, 8, (signs & 2) != 0);
  }
  return sum;
}

template <const Formula& (*Pick)(ptx::Type)>
void lower_simple(Emitter& e) {
  const ptx::Type type = e.type();
  e.write(0, map_elements(e, type, read_inputs(e, type), [&](const std::vector<Value>& inputs) {
            return e.compute(Pick(type.element()), inputs);
          }));
}

// A subtraction adds the complement, and as on the GPU, its carry is one unless it borrows.
Value sum(Emitter& e, ptx::Type type, Value a, Value b, bool subtracts = false) {
  if (type == ptx::kS32 && e.has("sat")) {
    return subtracts ? e.compute<add_saturating<-1>>(a, b) : e.compute<add_saturating<1>>(a, b);
  }
  const bool carries_in = e.instruction.opcode.ends_with('c');
  const bool carries_out = e.has("cc");
  if (!carries_in && !carries_out) {
    return e.compute(subtracts ? for_bits<Subtract>(type) : for_bits<Add>(type), {a, b});
  }
  if (subtracts) b = e.compute(for_bits<Invert>(type), {b});
  const Value carry = carries_in ? e.builder.carry() : e.word(subtracts ? 1 : 0);
  const Value result = e.compute(for_bits<AddCarrying>(type), {a, b, carry});
  if (carries_out) e.copy(e.builder.carry(), e.compute(for_bits<CarryOf>(type), {a, b, carry}));
  return result;
}

void lower_add(Emitter& e) {
  const ptx::Type type = e.type();
  e.write(0, map_elements(e, type, {e.read(1, type), e.read(2, type)}, [&](const std::vector<Value>& inputs) {
            return sum(e, type.element(), inputs[0], inputs[1], e.instruction.opcode.starts_with("sub"));
          }));
}

// Also gives the type of the product.
Value product(Emitter& e, ptx::Type& type) {
  const Value a = e.read(1, type);
  const Value b = e.read(2, type);
  enum Part : size_t { low, high, whole };
  const size_t part = e.required_choice({"lo", "hi", "wide"});
  if (e.instruction.opcode.ends_with("24")) {
    const Value shift = e.word(part == high ? 16 : 0);
    return type.is_signed() ? e.compute<multiply_24<int32_t>>(a, b, shift)
                            : e.compute<multiply_24<uint32_t>>(a, b, shift);
  }
  if (part == low || type.bits() < 32) {
    const Value result = e.compute(for_bits<Multiply>(type), {a, b});
    if (part == whole) type.element_bits = 32;
    return part == high ? field_of(e, result, 1, 16) : result;
  }
  if (part == high) return e.compute(for_integer<MultiplyHigh>(type), {a, b});
  type.element_bits = 64;
  const Formula& formula =
      type.is_signed() ? kFormula<multiply_wide<int32_t>> : kFormula<multiply_wide<uint32_t>>;
  return e.compute(formula.as(Arithmetic::multiply, type.is_signed()), {a, b});
}

void lower_multiply(Emitter& e) {
  ptx::Type type = e.type();
  e.write(0, product(e, type));
}

void lower_multiply_add(Emitter& e) {
  ptx::Type type = e.type();
  if (e.instruction.opcode == "mad" && !e.instruction.has("cc") && e.has("lo")) {
    return lower_simple<for_bits<MultiplyAdd>>(e);
  }
  const Value multiplied = product(e, type);
  e.write(0, sum(e, type, multiplied, e.read(3, type)));
}

template <class Math>
void lower_extreme(Emitter& e) {
  const ptx::Type type = e.type();
  const bool relu = e.has("relu");
  e.write(0, map_elements(e, type, read_inputs(e, type), [&](const std::vector<Value>& inputs) {
            const Value result = e.compute(for_integer<Math>(type.element()), inputs);
            return relu ? e.compute(for_integer<Maximum>(ptx::kS32), {result, e.word(0)}) : result;
          }));
}

void lower_dot_product(Emitter& e) {
  const Value signs = e.word((e.type(0).is_signed() ? 1 : 0) | (e.type(1).is_signed() ? 2 : 0));
  const Value a = e.read(1, ptx::kU32);
  const Value b = e.read(2, ptx::kU32);
  const Value c = e.read(3, ptx::kU32);
  if (e.instruction.opcode == "dp4a") return e.write(0, e.compute<dot_product<8>>(a, b, c, signs));
  e.write(0, e.compute<dot_product<16>>(a, field_of(e, b, e.required_choice({"lo", "hi"}), 16), c, signs));
}

constexpr auto kInteger = Opcode::Domain::integer;
constexpr auto kIntegerOpcodes = std::to_array<Opcode>({
    {"add", lower_add, kInteger},
    {"addc", lower_add},
    {"sub", lower_add, kInteger},
    {"subc", lower_add},
    {"mul", lower_multiply, kInteger},
    {"mul24", lower_multiply},
    {"mad", lower_multiply_add, kInteger},
    {"madc", lower_multiply_add},
    {"mad24", lower_multiply_add},
    {"div", lower_simple<for_integer<Divide>>, kInteger},
    {"rem", lower_simple<for_integer<Remainder>>},
    {"sad", lower_simple<for_integer<SumOfDifference>>},
    {"abs", lower_simple<for_bits<Absolute>>, kInteger},
    {"neg", lower_simple<for_bits<Negate>>, kInteger},
    {"min", lower_extreme<Minimum>, kInteger},
    {"max", lower_extreme<Maximum>, kInteger},
    {"dp2a", lower_dot_product},
    {"dp4a", lower_dot_product},
});

}  // namespace

std::span<const Opcode> integer_opcodes() { return kIntegerOpcodes; }

}  // namespace coalcheck::simulate
