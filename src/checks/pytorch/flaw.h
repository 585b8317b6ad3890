// What makes one of PyTorch's kernels slow, in terms of the tensors that it was given. Its author can change
// those, and never the kernel.
#pragma once

#include <optional>
#include <vector>

#include "types/cause.h"
#include "types/pytorch_call.h"

namespace coalcheck::pytorch {

// Libraries move this much at a time, where addresses and rows are multiples of it.
inline constexpr uint64_t kVectorBytes = 16;

struct Flaw {
  enum class Kind {
    odd_matrix,        // A matrix product has rows that are no multiple of kVectorBytes.
    converted,         // cuDNN copies a convolution's tensors to channels_last, or back.
    mixed_layouts,     // The operands run along memory in different dimensions.
    transposing_copy,  // The same, where that is the operator's purpose.
    strided_slice,     // An operand leaves gaps in each sector.
    offset_slice,      // An operand starts at no multiple of kVectorBytes.
    odd_rows,          // Its rows do.
    picks_columns,     // Indices choose along the dimension that runs along memory.
    scattered_indices,
    queued_updates,  // Many indices are the same.
    unseen_layout,   // The lanes skip through a tensor, and the operands aren't known.
  };

  Kind kind{};
  Cause cause = Cause::unknown;
  std::optional<Operand> operand;   // The one to change.
  uint32_t axis = 0;                // The one in which it runs along memory, or comes nearest to that.
  std::vector<uint64_t> odd_sizes;  // In elements.
  uint32_t width_bytes = 0;         // What a lane of a matrix product moves at a time.
  double operations = 0;            // Of that product.
  double bytes = 0;                 // Of its matrices.
};

}  // namespace coalcheck::pytorch
