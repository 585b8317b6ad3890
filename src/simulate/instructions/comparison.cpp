// Comparisons and selections.
#include <cmath>

#include "simulate/instructions/float_steps.h"
#include "simulate/instructions/opcodes.h"
#include "simulate/instructions/packing.h"

namespace coalcheck::simulate {
namespace {

constexpr uint32_t kOrdered = kLess | kEqual | kGreater;

// The third input repeats `Wanted`, for the analyses.
template <uint32_t Wanted>
struct Compare : Means<Arithmetic::compare> {
  template <class T>
  static bool of(T a, T b, uint32_t /*wanted*/) {
    if constexpr ((Wanted & kUnordered) != 0) return !Compare<~Wanted & kOrdered>::of(a, b, 0);
    return ((Wanted & kLess) != 0 && a < b) | ((Wanted & kEqual) != 0 && a == b) |
           ((Wanted & kGreater) != 0 && a > b);
  }
};

// `wanted` has Outcomes as bits.
Value compare(Emitter& e, ptx::Type type, Value a, Value b, uint32_t wanted) {
  using Pick = const Formula& (*)(ptx::Type);
  constexpr auto kPicks = []<uint32_t... Wanted>(std::integer_sequence<uint32_t, Wanted...>) {
    return std::array{
        std::array<Pick, 2>{for_float<Compare<Wanted>>, for_integer<Compare<Wanted & kOrdered>>}...};
  }
  (std::make_integer_sequence<uint32_t, 2 * kUnordered>{});
  return e.compute(kPicks[wanted % kPicks.size()][type.is_integer() ? 1 : 0](type), {a, b, e.word(wanted)});
}

struct Select : Means<Arithmetic::select> {
  template <class T>
  static T of(T a, T b, bool first) {
    const T mask = 0 - static_cast<T>(first);
    return (a & mask) | (b & ~mask);
  }
};

// The classes are zero, subnormal, normal, infinite and NaN, from bit 0 up.
struct IsOfClass {
  template <class T>
  static bool of(T a, uint32_t wanted) {
    return (wanted >> (std::isnan(a)      ? 4
                       : std::isinf(a)    ? 3
                       : std::isnormal(a) ? 2
                       : a != 0           ? 1
                                          : 0) &
            1) != 0;
  }
};

// `table` has a bit for each pair of inputs.
bool combine(bool a, bool b, uint32_t table) { return (table >> ((a ? 2 : 0) + (b ? 1 : 0)) & 1) != 0; }

// Takes a comparison's modifiers, and applies them to elements.
class Comparison {
 public:
  Comparison(Emitter& e, ptx::Type type) : e_(e), steps_(e), type_(type) {
    constexpr std::array<uint32_t, 18> kWanted = {2, 5, 1, 3, 4, 6, 1, 3, 4, 6, 10, 13, 9, 11, 12, 14, 7, 8};
    wanted_ = kWanted.at(e.required_choice({"eq", "ne", "lt", "le", "gt", "ge", "lo", "ls", "hi", "hs", "equ",
                                            "neu", "ltu", "leu", "gtu", "geu", "num", "nan"}));
    constexpr std::array<uint32_t, 3> kTables = {0b1000, 0b1110, 0b0110};
    if (const auto logic = e.choice({"and", "or", "xor"})) table_ = kTables.at(*logic);
  }

  Value test(uint32_t element, bool inverted = false) {
    const auto input = [&](size_t n) {
      const Value value = e_.read(n, type_);
      if (type_.is_integer()) return value;
      return steps_.load(type_.elements == 1 ? value : field_of(e_, value, element, type_.element_bits),
                         type_.element());
    };
    const Value first = input(1);
    const Value result = compare(e_, type_, first, input(2), inverted ? ~wanted_ : wanted_);
    return table_ ? e_.compute<combine>(result, e_.read(3, ptx::kPredicate), e_.word(*table_)) : result;
  }

 private:
  Emitter& e_;
  FloatSteps steps_;
  ptx::Type type_;
  uint32_t wanted_;
  std::optional<uint32_t> table_;
};

void lower_set_predicate(Emitter& e) {
  const ptx::Type type = e.type();
  Comparison comparison(e, type);
  std::vector<Value> results = {comparison.test(0)};
  if (Emitter::parts(e.operand(0)).size() == 2) {
    results.push_back(type.elements == 2 ? comparison.test(1) : comparison.test(0, true));
  }
  e.write_all(e.operand(0), results);
}

void lower_set(Emitter& e) {
  const ptx::Type result = e.type(0).element();
  const ptx::Type type = e.type(1);
  const uint32_t truth = result == ptx::kF32    ? 0x3f800000
                         : result == ptx::kF16  ? 0x3c00
                         : result == ptx::kBf16 ? 0x3f80
                                                : ~0U;
  Comparison comparison(e, type);
  std::vector<Value> elements;
  elements.reserve(type.elements);
  for (uint32_t element = 0; element < type.elements; ++element) {
    elements.push_back(
        e.compute(for_bits<Select>(ptx::kU32), {e.word(truth), e.word(0), comparison.test(element)}));
  }
  e.write(0, pack(e, elements, 16));
}

void select(Emitter& e, Value first) {
  const ptx::Type type = e.type();
  e.write(0, e.compute(for_bits<Select>(type), {e.read(1, type), e.read(2, type), first}));
}

void lower_select_by_sign(Emitter& e) {
  const ptx::Type type = e.type(1);
  const Value sign = type.is_float() ? FloatSteps(e).load(e.read(3, type), type) : e.read(3, type);
  select(e, compare(e, type, sign, e.word(0), kEqual | kGreater));
}

void lower_test(Emitter& e) {
  // PTX counts zero as normal.
  constexpr std::array<uint32_t, 6> kClasses = {0b00111, 0b01000, 0b01111, 0b10000, 0b00101, 0b00010};
  const size_t test =
      e.required_choice({"finite", "infinite", "number", "notanumber", "normal", "subnormal"});
  e.write(0, e.compute(for_float<IsOfClass>(e.type()), {e.read(1, e.type()), e.word(kClasses.at(test))}));
}

constexpr auto kComparisonOpcodes = std::to_array<Opcode>({
    {"setp", lower_set_predicate},
    {"set", lower_set},
    {"selp", [](Emitter& e) { select(e, e.read(3, ptx::kPredicate)); }},
    {"slct", lower_select_by_sign},
    {"testp", lower_test},
});

}  // namespace

std::span<const Opcode> comparison_opcodes() { return kComparisonOpcodes; }

}  // namespace coalcheck::simulate
