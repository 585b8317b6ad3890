// A finding about a Triton kernel, before it is put into words. Its author has blocks, masks and strides, but
// no threads and no shared memory, so both what was seen and what can be changed differ from those of CUDA.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "types/edit.h"
#include "types/python_kernel.h"

namespace coalcheck::triton {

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

enum class Change {
  vectorise,      // Remove the obstacles.
  more_per_warp,  // A larger block, or fewer warps.
  move_once,      // One access, and tl.split or tl.interleave.
  add_row_axis,   // The block gains an axis that runs along memory.
  show_axis,      // Let the compiler see which axis does.
  lengthen_runs,
  transpose,
  pack,
  pad_rows,
  shift,
  sort_indices,
};

struct Proposal {
  Change change;
  std::vector<Edit> edits;
};

struct Situation {
  enum class Kind {
    as_lanes_show,  // The words for CUDA name nothing that Triton lacks.
    not_vectorised,
    small_block,  // Each thread has too few elements to fill a wide access.
    interleaved,  // Several accesses, or a loop, take the parts of each stretch.
    strided,      // The block's neighbouring elements are far apart.
    short_runs,
    shared_layout,
  };
  Kind kind = Kind::as_lanes_show;

  std::string buffers;  // Their names, as a phrase.
  python::Array array;  // Of the worst access. It has no shape if the buffer is no argument's.
  python::BlockAccess block;
  int64_t width_bytes = 0;
  int64_t wide_bytes = 0;  // What an access could move.
  int64_t warps = 0;
  Obstacles obstacles;

  int64_t step_bytes = 0;                 // Between the block's neighbouring elements, or its runs.
  int64_t parts = 0;                      // Of each step that are used.
  std::optional<size_t> dimension;        // Of the array: the one with that stride,
  std::optional<size_t> dense_dimension;  // and the one whose elements are neighbours.
  std::optional<python::Integer> stride;  // The argument that holds the step.
  int64_t run_bytes = 0;

  std::vector<Proposal> proposals;  // The most promising first.
};

}  // namespace coalcheck::triton
