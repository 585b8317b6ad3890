#include <algorithm>
#include <cmath>
#include <limits>

#include "simulate/instructions/float_steps.h"
#include "simulate/instructions/narrow_conversion.h"
#include "simulate/instructions/opcodes.h"
#include "simulate/instructions/packing.h"

namespace coalcheck::simulate {
namespace {

template <class To>
struct ConvertTo {
  template <class From>
  static To of(From value) {
    return static_cast<To>(value);
  }
};

struct RoundToWhole {
  template <class T>
  static T of(T value, uint32_t rounding) {
    const T nearest = std::nearbyint(value);
    const T directed = rounding == 1   ? std::trunc(value)
                       : rounding == 2 ? std::floor(value)
                                       : std::ceil(value);
    return rounding == 0 ? nearest : directed;
  }
};

// From a whole number, saturating.
struct ToInteger {
  template <class T>
  static T of(double value, T if_nan) {
    using Limits = std::numeric_limits<T>;
    if (std::isnan(value)) return if_nan;
    if (value >= static_cast<double>(Limits::max())) return Limits::max();
    return value <= static_cast<double>(Limits::min()) ? Limits::min() : static_cast<T>(value);
  }
};

int64_t clamp_signed(int64_t value, int64_t low, int64_t high) { return std::clamp(value, low, high); }
uint64_t clamp_unsigned(uint64_t value, uint64_t high) { return std::min(value, high); }

// Gives 64 bits, extended as `to` says.
Value saturated(Emitter& e, Value value, ptx::Type from, ptx::Type to) {
  value = e.fit(value, Width::wide, from.is_signed());
  const uint64_t high = ~uint64_t{0} >> (64 - std::min(to.bits(), 64U) + (to.is_signed() ? 1 : 0));
  if (!from.is_signed()) return e.compute<clamp_unsigned>(value, e.wide(high));
  return e.compute<clamp_signed>(value, e.wide(to.is_signed() ? ~high : 0),
                                 e.wide(std::min<uint64_t>(high, INT64_MAX)));
}

Value between_integers(Emitter& e, ptx::Type from, ptx::Type to) {
  const Value value = e.read(1, from);
  if (e.has("sat")) return saturated(e, value, from, to);
  return e.extend(e.fit(value, width_of(to), from.is_signed()), to);
}

Value float_to_integer(Emitter& e, ptx::Type from, ptx::Type to) {
  const ptx::Type held = from == ptx::kF64 ? from : ptx::kF32;
  const Value rounding = e.word(e.required_choice({"rni", "rzi", "rmi", "rpi"}));
  Value value =
      e.compute(for_float<RoundToWhole>(held), {FloatSteps(e).load(e.read(1, from), from), rounding});
  if (held == ptx::kF32) value = e.compute(for_float<ConvertTo<double>>(held), {value});
  const ptx::Type whole{to.kind, std::max<uint8_t>(to.element_bits, 32)};
  const uint64_t if_nan =
      held == ptx::kF64 || to.bits() == 64 ? uint64_t{1} << (std::min(to.bits(), 64U) - 1) : 0;
  const Value result =
      e.compute(for_integer<ToInteger>(whole), {value, e.builder.constant(if_nan, width_of(whole))});
  return to.bits() < 32 ? saturated(e, result, whole, to) : result;
}

Value integer_to_float(Emitter& e, ptx::Type from, ptx::Type to) {
  FloatSteps steps(e);
  const Value value = e.read(1, from);
  // A float holds every integer that doesn't overflow a half, and is much quicker to round again.
  const bool as_float =
      to == ptx::kF32 || (to == ptx::kF16 && e.instruction.has("rn") && !e.instruction.has("satfinite"));
  const Formula& formula =
      as_float ? for_integer<ConvertTo<float>>(from) : for_integer<ConvertTo<double>>(from);
  return steps.store(steps.compute(formula, {&value, 1}), to);
}

Value between_floats(Emitter& e, ptx::Type from, ptx::Type to) {
  FloatSteps steps(e);
  const auto to_whole = e.choice({"rni", "rzi", "rmi", "rpi"});
  const ptx::Type held = from == ptx::kF64 ? from : ptx::kF32;
  std::vector<Value> elements;
  for (uint32_t n = 0; n < to.elements; ++n) {
    // Of two source operands, the first goes to the high half.
    Value value = from.elements == 1 ? e.read(to.elements - n, from)
                                     : field_of(e, e.read(1, from), n, from.element_bits);
    if (from != ptx::kF16 || !e.instruction.has("ftz")) {
      value = steps.load(value, from.element());
    } else {
      value = e.compute<ptx::from_half>(value);  // Here .ftz is about floats alone.
    }
    if (to_whole) value = e.compute(for_float<RoundToWhole>(held), {value, e.word(*to_whole)});
    if (to == ptx::kF64 && held != to) value = e.compute(for_float<ConvertTo<double>>(held), {value});
    if (to == ptx::kF32 && held != to) value = steps.compute(for_float<ConvertTo<float>>(held), {&value, 1});
    elements.push_back(steps.store(value, to.element()));
  }
  return pack(e, elements, to.element_bits);
}

void lower_pack(Emitter& e) {
  const ptx::Type to = e.type(0);
  const ptx::Type from = e.type(1);
  e.has("sat");
  std::vector<Value> fields = {saturated(e, e.read(2, from), from, to),
                               saturated(e, e.read(1, from), from, to)};
  const Value both = pack(e, fields, to.bits());
  if (to.bits() >= 16) return e.write(0, both);
  fields = {both, e.read(3, e.type(2))};
  e.write(0, pack(e, fields, 2 * to.bits()));
}

void lower_convert(Emitter& e) {
  if (e.has("pack")) return lower_pack(e);
  if (lower_narrow_conversion(e)) return;
  const ptx::Type to = e.type(0);
  const ptx::Type from = e.type(1);
  const auto convert = from.is_float() ? (to.is_float() ? between_floats : float_to_integer)
                                       : (to.is_float() ? integer_to_float : between_integers);
  e.write(e.operand(0), convert(e, from, to), to.is_signed());
}

constexpr auto kConversionOpcodes = std::to_array<Opcode>({{"cvt", lower_convert}});

}  // namespace

std::span<const Opcode> conversion_opcodes() { return kConversionOpcodes; }

}  // namespace coalcheck::simulate
