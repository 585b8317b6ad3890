// The conversions and clamps that a floating-point instruction's modifiers ask for. Each is a separate op, so
// the operation itself needs only two handlers, for floats and for doubles, whatever its modifiers and type.
#pragma once

#include "ptx/small_float.h"
#include "simulate/lower/emitter.h"

namespace coalcheck::simulate {

class FloatSteps {
 public:
  // Takes the modifiers .ftz, .sat, .satfinite, .relu and the rounding.
  explicit FloatSteps(Emitter& e);

  // Converts an element to the working type: a double for f64, and a float for any other.
  Value load(Value raw, ptx::Type type);
  // The formula's result, rounded as the instruction says.
  Value compute(const Formula& formula, std::span<const Value> inputs);
  // Converts a float or a double back to the bits of the element type.
  Value store(Value value, ptx::Type type);

 private:
  Emitter& e_;
  bool flush_, saturate_, finite_, relu_;
  ptx::Rounding rounding_;
};

}  // namespace coalcheck::simulate
