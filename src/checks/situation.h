// A finding before it is put into words: what the accesses to a buffer do together, and what could be
// changed. src/checks fills these values, and src/wording makes a Finding's sentences and code from them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "checks/rows/index.h"
#include "types/declaration.h"
#include "types/edit.h"
#include "types/traffic.h"

namespace coalcheck {

// A way to mend a finding. Several may be of one RemedyKind, as they need different words.
enum class Change {
  // These move data in global memory.
  shift,
  pad_rows,
  pad_record,
  split_fields,
  pack,
  store_transposed,
  sort_indices,
  // These give the lanes other work.
  block_shape,
  swap_axes,
  lanes_along_row,
  interleave,
  warp_for_each_run,
  close_up_lanes,
  keep_in_step,
  whole_tiles,
  order_lanes,
  pair_lanes,
  widen,
  coarsen,
  combine_lanes,
  // These go through shared memory.
  stage_tile,
  stage_records,
  stage_slices,
  stage_runs,
  stage_window,
  stage_words,
  // These rearrange an array in shared memory.
  pad_tile,
  swizzle_tile,
  keep_sectors_whole,
};

struct Proposal {
  Change change;
  std::vector<Edit> edits;  // They hold the numbers that the words give.

  bool operator==(const Proposal&) const = default;
};

struct Situation {
  enum class Kind {
    as_lanes_show,   // The worst row's own evidence says it all.
    stencil,         // A thread takes its neighbours' elements too.
    crossed_axes,    // threadIdx.x walks down columns, and `row_axis` along rows.
    own_elements,    // Each thread takes several elements of its own stretch of a plain array.
    records,         // Each thread takes parts of its own struct.
    packed_records,  // Several lanes share each record.
    unused_gaps,     // Each thread takes one element, and nothing takes those between.
    runs,            // Lanes take short runs at regular distances.
    fragment,        // The same, in the layout of a tensor core's operand.
    table,           // Lanes are scattered over a buffer that would fit in shared memory.
    wide_broadcast,  // Lanes share wide words of shared memory, but not with their neighbours.
    unseen,          // No addresses were seen.
  };
  Kind kind = Kind::as_lanes_show;

  std::string buffer;
  std::vector<std::string> other_buffers;
  Declaration declaration;
  uint64_t buffer_bytes = 0;  // Zero if unknown.
  Space space = Space::global;
  Op op = Op::load;    // Of the worst access.
  bool loads = false;  // Whether any of the accesses does.
  bool stores = false;
  int64_t width_bytes = 0;  // Of the worst access.
  Dim3 grid;
  Dim3 block;

  // The address of the worst access, and how far from it one thread's like accesses are, rising from zero.
  // `index` then starts at the lowest of them.
  std::optional<Index> index;
  std::vector<int64_t> offsets_bytes;

  // Where lanes leave gaps: each group of `lanes_per_stretch` lanes uses so much of its stretch of memory.
  int64_t stretch_bytes = 0;
  int64_t lanes_per_stretch = 1;
  int64_t used_bytes = 0;
  int64_t parts = 0;         // How many accesses of one thread it takes to use them.
  bool use_is_exact = true;  // If not, the last two are rough, and are not to be printed.
  // The runs of neighbouring bytes in a request.
  int64_t runs = 0;
  int64_t run_bytes = 0;
  std::optional<Axis> row_axis;  // An axis other than threadIdx.x that moves on to the neighbouring element.
  bool transposes = false;       // Another access needs the axes as they are.

  // For shared memory: a request's wavefronts now, and at best.
  uint64_t wavefronts = 0;
  uint64_t fewest_wavefronts = 0;
  bool filled_past_l1 = false;  // A copy that bypasses L1 fills the array.

  std::vector<Proposal> proposals;  // The most promising first.
};

}  // namespace coalcheck
