// What the checks see in a Triton kernel. Its author has blocks, masks and strides, but no threads and no
// shared memory, so a finding about lanes is restated in those terms.
#pragma once

#include <optional>
#include <vector>

#include "types/python_kernel.h"

namespace coalcheck::checks::triton {

// Triton compiles for whether each integer, and each pointer in bytes, is a multiple of this.
inline constexpr int64_t kKnownMultiple = 16;

// Why neighbouring elements aren't moved together. With none of these, Triton just can't tell that they are
// aligned.
struct Obstacles {
  bool mask = false;
  std::vector<python::Integer> bounds;   // Those in the mask that aren't multiples of 16.
  std::vector<python::Integer> strides;  // The same in the pointers.
  bool odd_start = false;                // The array is a view that doesn't start on a multiple of 16 B.
};

// The load or store that a finding is about.
struct Block {
  python::Array array;  // It has no shape if the buffer is no argument's.
  python::BlockAccess access;
  int64_t width_bytes = 0;
  int64_t warps = 0;
  Obstacles obstacles;
  bool lost_remedies = false;  // Remedies exist for CUDA C++, but none for Triton.
};

// A thread has neighbouring elements, but moves them one by one.
struct Unvectorised {
  int64_t wide_bytes = 0;  // What one access could move.
  // The steps that remove the obstacles.
  bool pads_rows = false;
  bool changes_mask = false;
  bool rounds_bound = false;  // Every block reaches past the mask's bound, so none could do without a mask.
  std::vector<python::Integer> constants;  // These are aligned enough, and need only become tl.constexpr.
};

// Each thread has too few elements to fill a wide access.
struct SmallBlock {
  int64_t wide_bytes = 0;
};

// The block's neighbouring elements are far apart.
struct Strided {
  int64_t step_bytes = 0;
  int64_t parts = 0;                      // How many elements of each step the program uses.
  bool interleaved = false;               // Other accesses, or a loop, take the elements between.
  std::optional<size_t> dimension;        // Of the array: the one with that stride,
  std::optional<size_t> dense_dimension;  // and the one whose elements are neighbours.
  std::optional<python::Integer> stride;  // The argument that holds the step.
};

struct ShortRuns {
  int64_t run_bytes = 0;
};

// Bank conflicts in the shared memory that Triton manages itself.
struct SharedLayout {};

}  // namespace coalcheck::checks::triton
