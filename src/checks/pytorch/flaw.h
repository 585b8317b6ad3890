// What makes one of PyTorch's kernels slow, in terms of the tensors that it was given. Its author can change
// those, and never the kernel.
#pragma once

#include <optional>
#include <vector>

#include "types/finding.h"
#include "types/pytorch_call.h"

namespace coalcheck::pytorch {

// Libraries move this much at a time, where addresses and rows are multiples of it.
inline constexpr uint64_t kVectorBytes = 16;

struct Flaw {
  Cause cause = Cause::unknown;
  RemedyKind remedy = RemedyKind::other;
  std::optional<Operand> operand;   // The one to change, if that is known.
  uint32_t axis = 0;                // The one in which it runs along memory, or comes nearest to that.
  std::vector<uint64_t> odd_sizes;  // In elements.
  uint32_t width_bytes = 0;         // What a lane of a matrix product moves at a time.
  double operations = 0;            // Of that product.
  double bytes = 0;                 // Of its matrices.
  bool is_copy = false;             // The layouts differ because the operator is to convert one.
};

// The flaw that costs a call most.
struct FlawedCall {
  Flaw flaw;
  Call call;
  size_t kernels = 0;           // That the call launches,
  size_t backward_kernels = 0;  // and how many of them are in the backward pass.
};

}  // namespace coalcheck::pytorch
