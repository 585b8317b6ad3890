// A finding is one thing to change, however many accesses it touches, and a remedy is one way to change it.
//
// src/checks proposes both. src/trials fills in the gains, and drops the remedies that don't help. Sentences
// are empty until src/report/wording writes them, as the last step.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "types/cause.h"
#include "types/edit.h"
#include "types/estimate.h"
#include "types/gain_source.h"
#include "types/source_line.h"
#include "types/traffic.h"

namespace coalcheck {

namespace checks {
struct Diagnosis;
}

COALCHECK_NAMED_ENUM(RemedyKind,
                     shift,           // Start the data elsewhere.
                     pad,             // Lengthen each row or record.
                     swizzle,         // Permute the pieces of each row of a tile.
                     split_fields,    // Keep one array for each field.
                     pack,            // Store only the elements that are used.
                     transpose,       // Store a matrix with its axes exchanged.
                     sort,            // Order the indices.
                     swap_axes,       // Let threadIdx.x walk along the row.
                     interleave,      // Deal the elements out to the threads in turn.
                     remap,           // Give the lanes other elements in some other way.
                     widen,           // Move more bytes in one access.
                     stage,           // Go through shared memory.
                     block_shape,     // Launch blocks of another shape.
                     reduce_first,    // Combine values before an atomic.
                     move_to_global,  // Read a table from global memory, not constant memory.
                     constant_index,  // Index a private array by constants, so that it stays in registers.
                     more_warps,      // Let an SM hold more warps.
                     native_atomic,   // Use an atomic that the hardware has, and not a loop.
                     replicate,       // Keep several copies of counters in shared memory.
                     group_blocks,    // Renumber the blocks, so that those which share data run together.
                     grid_constant,   // Read a parameter where it is, and not a copy of it.
                     more_blocks,     // Share the work out among more blocks.
                     align,           // Declare a type or an array with a greater alignment.
                     unroll,          // Unroll a loop.
                     launch_bounds,   // Tell the compiler how many blocks an SM should hold.
                     avoid_copy,      // Get the same data without moving it.
                     other);          // A later version saved a kind that this one lacks.

// The memory that a remedy's data takes, as it is and as it would be. Shared memory is for one block.
struct MemoryPrice {
  Space space = Space::global;
  uint64_t before_bytes = 0;
  uint64_t after_bytes = 0;

  bool operator==(const MemoryPrice&) const = default;
};

struct Remedy {
  RemedyKind kind = RemedyKind::other;
  bool changes_layout = false;  // The data in global memory must be stored differently.
  std::string text;             // Whole sentences that say what to do.
  std::string code;  // A declaration, formula or launch shape to type. May be empty, or many lines.
  std::optional<MemoryPrice> price;  // Unset if it takes no more memory.
  // From `fix`: a unified diff of one or more files, with `--- a/PATH` and `+++ b/PATH` headers, and paths as
  // `display_path` gives them. Its lines end as the files' lines do. Such a remedy has no edits, promised
  // traffic or sample.
  std::string patch;

  // What the change does to the requests, applied in this order. Those that move data apply to each buffer of
  // the finding. Not saved.
  std::vector<Edit> edits;

  // What came of trying the edits. Unset where they weren't tried.
  std::optional<double> gain;             // The launch's time now, over its time with this remedy alone.
  std::optional<GainSource> gain_source;  // Set with `gain`, except in reports up to 0.2.0.
  std::optional<Traffic> promised;        // The sum of the finding's rows afterwards, over the same coverage.
  std::optional<Request> sample;          // A request of the finding's first row afterwards.
  uint32_t sample_width_bytes = 0;        // Of each lane in `sample`.

  // What else the trials found. The text mentions these, and they are not saved.
  BusyTimes busy_ns{};              // Of the GPU's parts afterwards.
  bool needs_new_indexing = false;  // In the proposed block shape, the unchanged kernel did other work.
  uint32_t work_factor = 1;         // It gains only if each thread also takes this many times the elements.
  std::vector<std::string> other_kernels;  // They use the same data, and would have to follow its new layout.

  bool operator==(const Remedy&) const = default;
};

struct Finding {
  Cause cause = Cause::unknown;
  std::string buffer;                      // The one that loses most. Empty if unknown, or if there is none.
  std::vector<std::string> other_buffers;  // Those that the same change mends too.
  // Indices into the result's rows, worst first. Empty where no row shows the cost, as for constant memory,
  // local memory or the shape of the launch. No row is in two findings of one cause.
  std::vector<uint32_t> accesses;
  SourceLine source;              // Where to report it: one of `stack`, or unknown.
  std::vector<SourceLine> stack;  // Innermost first, without the toolkit's headers. Empty without lines.
  std::string evidence;           // Whole sentences that say what was seen.
  // That of the best remedy. Where none helps, what the excess costs all the same, or 1 if it is harmless.
  // Unset without an estimate.
  std::optional<double> gain;
  // What the best remedy would save of each step. Set where the report goes by steps.
  std::optional<double> step_saved_ns;
  std::vector<Remedy> remedies;         // Best first. Empty where nothing helps.
  std::optional<std::string> accepted;  // The reason, if comments accept all of it.

  // Not saved.
  std::shared_ptr<const checks::Diagnosis> diagnosis;  // What the check saw. Null once it has been worded.
  std::vector<std::string> relied_on_by;  // Kernels that need the present layout, so that it can't change.

  bool operator==(const Finding&) const = default;
};

}  // namespace coalcheck
