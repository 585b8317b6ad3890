// A change that the author of a Python script could make, to its tensors or its calls. Nobody can edit a
// library's kernel.
#pragma once

#include <string>
#include <vector>

#include "types/enum_names.h"
#include "types/source_line.h"

namespace coalcheck {

// trials/pytorch proposes and times all but the last two, by these names.
COALCHECK_NAMED_ENUM(ChangeKind, channels_last, channels_first, pad,
                     store,            // A tensor that is older than the step, as its view is used.
                     make_contiguous,  // A view.
                     append,           // Write into a buffer with room, in place of `cat`.
                     index_select, skip_copy, sort_indices,
                     pad_for_compiler,  // torch.compile pads a matrix by copying it.
                     store_unknown);    // Of a kernel whose tensors aren't known, by its addresses alone.

namespace pytorch {

struct Change {
  ChangeKind kind = ChangeKind::store_unknown;
  // For padding, what the size counts: hidden, vocabulary, outputs, inputs, keys or other. For a view, what
  // is wrong with it: transposed, gaps or offset.
  std::string role;
  uint64_t size = 0;  // That is padded. For channels, the rank of the tensors.
  uint64_t padded = 0;
  std::vector<uint64_t> shape;  // Of a view.
  std::vector<uint64_t> strides;

  std::string blamed_operator;
  std::string module_path;
  std::vector<SourceLine> broken_views;  // Calls of `view` that must become `reshape`.
  // Of the calls that were timed, the operators that take the most time, and how many calls each has. One
  // without a name stands for the rest.
  std::vector<std::pair<std::string, uint64_t>> operators;
};

}  // namespace pytorch
}  // namespace coalcheck
