#include "checks/python/languages.h"

#include "checks/python/triton.h"

namespace coalcheck::checks {
namespace {

// Numba and Warp are written for threads, as CUDA is, so the diagnosis stays. But neither can ask for a wider
// access or steer unrolling. Warp also hides the block's shape, and has shared memory only in its tiles.
bool can_express(Language language, const Diagnosis& diagnosis, const Remedy& remedy) {
  using enum RemedyKind;
  if (remedy.kind == widen || remedy.kind == swizzle || diagnosis.cause == Cause::lane_order ||
      find_edit<edit::Vectorize>(remedy.edits) != nullptr) {
    return false;
  }
  if (language == Language::numba) return true;
  if (remedy.kind == stage) {
    return diagnosis.cause == Cause::swapped_axes || diagnosis.cause == Cause::strided;
  }
  return diagnosis.situation.space == Space::global && remedy.kind != swap_axes && remedy.kind != block_shape;
}

}  // namespace

void adapt_lane_check(const python::Kernel& kernel, const Access& worst, Diagnosis& diagnosis) {
  if (kernel.language == Language::triton) return triton::adapt_lane_check(kernel, worst, diagnosis);
  std::erase_if(diagnosis.proposed,
                [&](const Remedy& remedy) { return !can_express(kernel.language, diagnosis, remedy); });
  if (diagnosis.situation.space == Space::shared) {
    diagnosis.situation.buffer.clear();  // The compiler made it up.
  }
}

}  // namespace coalcheck::checks
