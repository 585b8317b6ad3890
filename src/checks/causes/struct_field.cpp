#include "checks/causes/struct_field.h"

#include <algorithm>

#include "checks/causes/stretches.h"
#include "checks/thresholds.h"

namespace coalcheck::checks {

void check_struct_field(Stretches& use, Diagnosis& diagnosis) {
  const Situation& situation = diagnosis.situation;
  diagnosis.cause = Cause::struct_field;
  diagnosis.seen = StructField{};
  const bool is_own = situation.declaration.kind != Declaration::Kind::library_record;
  // A struct is already aligned to its widest field.
  const Stretches::Part& widest = *std::ranges::max_element(
      use.parts, {}, [](const Stretches::Part& part) { return part.subject->width; });
  if (is_own && use.size <= kLargestRecordBytes) use.propose_vectors(widest.subject->width);
  use.propose_coarsening();
  use.propose_staging();
  if (!is_own) return;
  diagnosis.propose(RemedyKind::split_fields, {edit::Pack{}});
  // The compiler doesn't write a struct's padding, so padded stores would leave every sector partly written.
  const auto bytes = static_cast<uint32_t>(use.size);
  if (use.size < kWidestAccessBytes && !std::has_single_bit(bytes) && situation.used_bytes == use.size &&
      !situation.stores) {
    diagnosis.propose(RemedyKind::pad, {edit::Pad{bytes, std::bit_ceil(bytes) - bytes},
                                        edit::Vectorize{std::bit_ceil(bytes)}});
  }
}

}  // namespace coalcheck::checks
