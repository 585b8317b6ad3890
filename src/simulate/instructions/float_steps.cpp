#include "simulate/instructions/float_steps.h"

#include <xmmintrin.h>

#include <cmath>

namespace coalcheck::simulate {
namespace {

float flush_below(float value, float smallest) {
  return std::abs(value) < smallest ? std::copysign(0.0F, value) : value;
}
double widen(float value) { return value; }

// clang-format off
struct Saturate { template <class T> static T of(T value) { return value > 0 ? (value < 1 ? value : 1) : 0; } };
struct Relu { template <class T> static T of(T value) { return value <= 0 ? 0 : value; } };
// clang-format on

float decode_byte(uint32_t bits, uint32_t kind) {
  return ptx::decode(bits & 0xff, static_cast<ptx::Type::Kind>(kind), 8);
}

uint32_t encode_any(double value, uint32_t kind, uint32_t rounding, uint32_t saturate) {
  return ptx::encode(value, static_cast<ptx::Type::Kind>(kind), static_cast<ptx::Rounding>(rounding),
                     saturate != 0);
}

// std::fesetround would set the x87 unit too, which is slow and unused.
void set_rounding(Warp&, const MicroOp& op, LaneMask) { _MM_SET_ROUNDING_MODE(op.detail<int>()); }

}  // namespace

FloatSteps::FloatSteps(Emitter& e)
    : e_(e),
      flush_(e.has("ftz")),
      saturate_(e.has("sat")),
      finite_(e.has("satfinite")),
      relu_(e.has("relu")),
      rounding_(static_cast<ptx::Rounding>(e.choice({"rn", "rz", "rm", "rp", "rna"}).value_or(0))) {}

Value FloatSteps::load(Value raw, ptx::Type type) {
  if (type == ptx::kF64) return raw;
  if (type == ptx::kBf16) return e_.compute<ptx::from_bfloat>(raw);
  if (type.bits() == 8) return e_.compute<decode_byte>(raw, e_.word(static_cast<uint32_t>(type.kind)));
  const Value value = type == ptx::kF16 ? e_.compute<ptx::from_half>(raw) : raw;
  const float smallest = type == ptx::kF16 ? 0x1p-14F : 0x1p-126F;
  return flush_ ? e_.compute<flush_below>(value, e_.word(std::bit_cast<uint32_t>(smallest))) : value;
}

Value FloatSteps::compute(const Formula& formula, std::span<const Value> inputs) {
  constexpr std::array kModes = {_MM_ROUND_NEAREST, _MM_ROUND_TOWARD_ZERO, _MM_ROUND_DOWN, _MM_ROUND_UP,
                                 _MM_ROUND_NEAREST};
  const int mode = kModes.at(static_cast<size_t>(rounding_));
  if (mode == _MM_ROUND_NEAREST) return e_.compute(formula, inputs);
  e_.emit(set_rounding, Role::compute, {}, {}, mode);
  const Value result = e_.compute(formula, inputs);
  e_.emit(set_rounding, Role::compute, {}, {}, _MM_ROUND_NEAREST);
  return result;
}

Value FloatSteps::store(Value value, ptx::Type type) {
  const ptx::Type held = value.width == Width::wide ? ptx::kF64 : ptx::kF32;
  if (saturate_) value = e_.compute(for_float<Saturate>(held), {value});
  if (relu_) value = e_.compute(for_float<Relu>(held), {value});
  if (type == held) return load(value, type);
  if (held == ptx::kF32 && rounding_ == ptx::Rounding::nearest_even && !finite_) {
    if (type == ptx::kBf16) return e_.compute<ptx::to_bfloat>(value);
    if (type == ptx::kF16) {
      const Value bits = e_.compute<ptx::to_half>(value);
      return flush_ && e_.instruction.opcode != "cvt" ? e_.compute<ptx::to_half>(load(bits, type)) : bits;
    }
  }
  return e_.compute<encode_any>(held == ptx::kF32 ? e_.compute<widen>(value) : value,
                                e_.word(static_cast<uint32_t>(type.kind)),
                                e_.word(static_cast<uint32_t>(rounding_)), e_.word(finite_ ? 1 : 0));
}

}  // namespace coalcheck::simulate
