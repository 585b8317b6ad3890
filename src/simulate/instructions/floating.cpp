// Floating-point arithmetic. The instructions marked .approx are computed to the host's full precision.
#include <cmath>

#include "simulate/instructions/float_steps.h"
#include "simulate/instructions/opcodes.h"
#include "simulate/instructions/packing.h"

namespace coalcheck::simulate {
namespace {

// clang-format off
struct FloatAdd { template <class T> static T of(T a, T b) { return a + b; } };
struct FloatSubtract { template <class T> static T of(T a, T b) { return a - b; } };
struct FloatMultiply { template <class T> static T of(T a, T b) { return a * b; } };
struct FloatDivide { template <class T> static T of(T a, T b) { return a / b; } };
struct Fused { template <class T> static T of(T a, T b, T c) { return std::fma(a, b, c); } };
struct FloatNegate { template <class T> static T of(T a) { return -a; } };
struct FloatAbsolute { template <class T> static T of(T a) { return std::abs(a); } };
struct CopySign { template <class T> static T of(T sign, T a) { return std::copysign(a, sign); } };
struct Reciprocal { template <class T> static T of(T a) { return 1 / a; } };
struct Root { template <class T> static T of(T a) { return std::sqrt(a); } };
struct ReciprocalRoot { template <class T> static T of(T a) { return 1 / std::sqrt(a); } };
struct Sine { template <class T> static T of(T a) { return std::sin(a); } };
struct Cosine { template <class T> static T of(T a) { return std::cos(a); } };
struct Tanh { template <class T> static T of(T a) { return std::tanh(a); } };
struct Log2 { template <class T> static T of(T a) { return std::log2(a); } };
struct Exp2 { template <class T> static T of(T a) { return std::exp2(a); } };
// clang-format on

// -0 is less than +0. Of a NaN and a number, the result is the number unless `KeepsNan`.
template <bool Greatest, bool KeepsNan>
struct Extreme {
  template <class T>
  static T of(T a, T b) {
    const bool first_is_less = a < b || (a == b && std::signbit(a));
    const T chosen = first_is_less == Greatest ? b : a;
    if constexpr (KeepsNan) return std::isnan(a) ? a : std::isnan(b) ? b : chosen;
    return std::isnan(a) ? b : std::isnan(b) ? a : chosen;
  }
};

float with_sign_of_product(float magnitude, float a, float b) {
  return std::isnan(magnitude) ? magnitude
                               : std::copysign(magnitude, std::signbit(a) != std::signbit(b) ? -1.0F : 1.0F);
}

// It multiplies by the reciprocal, which is zero where that would be subnormal.
float divide_approximately(float a, float b) {
  return std::abs(b) > 0x1p126F ? a * std::copysign(0.0F, b) : a / b;
}

// Rounds to the odd neighbour, so that rounding again to 16 bits gives what one rounding would.
float fused_for_narrowing(float a, float b, float c) {
  const double product = double{a} * b;
  const double sum = product + c;
  const double from_c = sum - product;
  const auto rounded = static_cast<float>(sum);
  const double error = (sum - rounded) + ((product - (sum - from_c)) + (c - from_c));
  const auto bits = std::bit_cast<uint32_t>(rounded);
  if (!(error > 0 || error < 0) || (bits & 1) != 0 || std::isinf(rounded)) return rounded;
  return std::bit_cast<float>((error < 0) == std::signbit(rounded) ? bits + 1 : bits - 1);
}

// As in add.f32.f16, where all inputs but the last have the second type.
bool is_mixed(const ptx::Instruction& instruction) {
  return instruction.is_any({"add", "sub", "fma"}) && instruction.has("f32") &&
         (instruction.has("f16") || instruction.has("bf16"));
}

void lower_mixed(Emitter& e, const Formula& formula) {
  if (e.type() != ptx::kF32) throw Unsupported{"its result must be a float"};
  FloatSteps steps(e);
  std::vector<Value> inputs;
  for (size_t n = 1; n < e.operand_count(); ++n) {
    const ptx::Type type = e.type(n + 1 < e.operand_count() ? 1 : 0);
    inputs.push_back(steps.load(e.read(n, type), type));
  }
  e.write(0, steps.store(steps.compute(formula, inputs), ptx::kF32));
}

// `each` computes one element of the result from those of the inputs, as floats or doubles.
template <class Each>
void lower_elements(Emitter& e, Each each) {
  const ptx::Type type = e.type();
  FloatSteps steps(e);
  e.write(0, map_elements(e, type, read_inputs(e, type), [&](std::vector<Value> inputs) {
            for (Value& input : inputs) input = steps.load(input, type.element());
            return steps.store(each(steps, inputs), type.element());
          }));
}

void lower_formula(Emitter& e, const Formula& formula) {
  if (is_mixed(e.instruction)) return lower_mixed(e, formula);
  e.ignore({"approx", "full"});
  lower_elements(
      e, [&](FloatSteps& steps, const std::vector<Value>& inputs) { return steps.compute(formula, inputs); });
}

template <class Math>
void lower(Emitter& e) {
  lower_formula(e, for_float<Math>(e.type()));
}

void lower_divide(Emitter& e) {
  lower_formula(
      e, e.instruction.has("approx") ? kFormula<divide_approximately> : for_float<FloatDivide>(e.type()));
}

void lower_fused(Emitter& e) {
  lower_formula(e, e.type().element_bits == 16 ? kFormula<fused_for_narrowing> : for_float<Fused>(e.type()));
}

template <bool Greatest>
void lower_extreme(Emitter& e) {
  const ptx::Type type = e.type();
  const Formula& extreme =
      e.has("NaN") ? for_float<Extreme<Greatest, true>>(type) : for_float<Extreme<Greatest, false>>(type);
  const bool of_magnitudes = e.has("abs");
  const bool xors_signs = e.has("xorsign");
  if (e.operand_count() < 3) throw Unsupported{"it has too few operands"};
  lower_elements(e, [&](FloatSteps&, const std::vector<Value>& inputs) {
    const auto input = [&](size_t n) {
      return of_magnitudes ? e.compute(for_float<FloatAbsolute>(type), {inputs[n]}) : inputs[n];
    };
    Value result = input(0);
    for (size_t n = 1; n < inputs.size(); ++n) result = e.compute(extreme, {result, input(n)});
    return xors_signs ? e.compute<with_sign_of_product>(result, inputs[0], inputs[1]) : result;
  });
}

constexpr auto kFloating = Opcode::Domain::floating;
constexpr auto kFloatOpcodes = std::to_array<Opcode>({
    {"add", lower<FloatAdd>, kFloating},
    {"sub", lower<FloatSubtract>, kFloating},
    {"mul", lower<FloatMultiply>, kFloating},
    {"div", lower_divide, kFloating},
    {"fma", lower_fused},
    {"mad", lower_fused, kFloating},
    {"neg", lower<FloatNegate>, kFloating},
    {"abs", lower<FloatAbsolute>, kFloating},
    {"min", lower_extreme<false>, kFloating},
    {"max", lower_extreme<true>, kFloating},
    {"copysign", lower<CopySign>},
    {"rcp", lower<Reciprocal>},
    {"sqrt", lower<Root>},
    {"rsqrt", lower<ReciprocalRoot>},
    {"sin", lower<Sine>},
    {"cos", lower<Cosine>},
    {"tanh", lower<Tanh>},
    {"lg2", lower<Log2>},
    {"ex2", lower<Exp2>},
});

}  // namespace

std::span<const Opcode> float_opcodes() { return kFloatOpcodes; }

}  // namespace coalcheck::simulate
