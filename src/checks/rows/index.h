// An access's address as a formula of who executes it, as far as its samples show one.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <vector>

namespace coalcheck::checks {

// What an address may depend on. A visit is one execution of the instruction by a warp.
enum class Axis { thread_x, thread_y, thread_z, block_x, block_y, block_z, visit };

// `step_bytes * (axis / divisor % modulus)`. Only threadIdx.x is ever divided up.
struct Term {
  Axis axis = Axis::thread_x;
  int64_t step_bytes = 0;
  int64_t divisor = 1;
  int64_t modulus = 0;  // Zero for none.

  auto operator<=>(const Term&) const = default;
};

struct Index {
  // First those of threadIdx.x, with rising divisors. An axis that is known not to move the address has a
  // step of zero. One that the samples don't vary, or that moves it irregularly, has no term.
  std::vector<Term> terms;
  int64_t start_bytes = 0;      // From the start of the buffer, where all axes are zero.
  bool x_spans_blocks = false;  // `thread_x` stands for `blockIdx.x * blockDim.x + threadIdx.x`.
  bool complete = false;        // The terms give the address of every lane of every sample.

  // For an axis with several terms, the first.
  std::optional<int64_t> step(Axis axis) const {
    for (const Term& term : terms) {
      if (term.axis == axis) return term.step_bytes;
    }
    return std::nullopt;
  }
};

}  // namespace coalcheck::checks
