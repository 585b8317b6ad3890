// Turns a pure function of scalars into a handler that applies it to 32 lanes.
#pragma once

#include <bit>
#include <type_traits>
#include <utility>

#include "simulate/machine/warp.h"
#include "support/vectors.h"

namespace coalcheck::simulate {

template <class T>
inline constexpr Width kWidthOf = std::is_same_v<T, bool> ? Width::predicate
                                  : sizeof(T) == 8        ? Width::wide
                                                          : Width::word;

// A handler with one output, and the widths that it reads and writes.
struct Formula {
  Handler (*handler)();  // An instance of `vectorized`.
  Width out;
  size_t arity;
  std::array<Width, 4> ins;
  Arithmetic arithmetic = Arithmetic::other;
  bool is_signed = false;

  // The same formula, labelled with what it computes for the static analyses.
  constexpr Formula as(Arithmetic meaning, bool on_signed = false) const {
    return {handler, out, arity, ins, meaning, on_signed};
  }
};

namespace lanewise {

template <class T>
struct Reader {
  static_assert(sizeof(T) == 4 || sizeof(T) == 8);
  Reader(Registers& registers, Home home) : lanes(registers.lanes<T>(home).data()) {}
  T operator[](uint32_t lane) const { return lanes[lane]; }
  const T* lanes;
};

template <>
struct Reader<bool> {
  Reader(Registers& registers, Home home) : mask(registers.predicate(home)) {}
  bool operator[](uint32_t lane) const { return spread<uint32_t>(mask, lane) != 0; }
  LaneMask mask;
};

// Inactive lanes are computed too and then dropped, so the function must be defined for any input.
template <auto Function, class Out, class... In>
void apply(Registers& registers, Home out, LaneMask active, const Reader<In>... in) {
  if constexpr (std::is_same_v<Out, bool>) {
    using Bits = std::conditional_t<((sizeof(In) == 8) || ...), uint64_t, uint32_t>;
    const LaneMask mask = lanes_where<Bits>([&](uint32_t lane) { return Function(in[lane]...); });
    registers.write_predicate(out, mask, active);
  } else {
    Lanes<Out>& values = active == kAllLanes ? registers.lanes<Out>(out) : registers.spare<Out>();
    // The output may be one of the inputs, but each lane depends only on itself.
    COALCHECK_INDEPENDENT_ITERATIONS
    for (uint32_t lane = 0; lane < kWarpSize; ++lane) values[lane] = Function(in[lane]...);
    if (active != kAllLanes) registers.write(out, values, active);
  }
}

template <auto Function, class Out, class Indices, class... In>
struct Applied;

template <auto Function, class Out, size_t... Index, class... In>
struct Applied<Function, Out, std::index_sequence<Index...>, In...> {
  static void run(Warp& warp, const MicroOp& op, LaneMask active) {
    apply<Function, Out, In...>(warp.registers, op.first_out, active,
                                Reader<In>(warp.registers, op.first_ins[Index])...);
  }
};

template <auto Function, class Out, class... In>
constexpr Formula make(Out (*)(In...)) {
  return {vectorized<Applied<Function, Out, std::index_sequence_for<In...>, In...>::run>,
          kWidthOf<Out>,
          sizeof...(In),
          {kWidthOf<In>...}};
}

}  // namespace lanewise

template <auto Function>
inline constexpr Formula kFormula = lanewise::make<Function>(Function);

// A struct that implements an integer operation derives from this to declare its Arithmetic.
template <Arithmetic Meaning>
struct Means {
  static constexpr Arithmetic kArithmetic = Meaning;
};

template <class Math, class T>
inline constexpr Formula kIntegerFormula = [] {
  constexpr Formula kPlain = kFormula<&Math::template of<T>>;
  if constexpr (requires { Math::kArithmetic; }) return kPlain.as(Math::kArithmetic, std::is_signed_v<T>);
  return kPlain;
}();

// The Formula of `Math::of<T>`, where T is the 32- or 64-bit type that holds `type`.
template <class Math>
const Formula& for_bits(ptx::Type type) {
  return type.bits() > 32 ? kIntegerFormula<Math, uint64_t> : kIntegerFormula<Math, uint32_t>;
}

template <class Math>
const Formula& for_integer(ptx::Type type) {
  if (!type.is_signed()) return for_bits<Math>(type);
  return type.bits() > 32 ? kIntegerFormula<Math, int64_t> : kIntegerFormula<Math, int32_t>;
}

template <class Math>
const Formula& for_float(ptx::Type type) {
  return type == ptx::kF64 ? kFormula<&Math::template of<double>> : kFormula<&Math::template of<float>>;
}

}  // namespace coalcheck::simulate
