// What the lanes of one wasteful request were seen to do. report/wording/say.cpp puts it into words.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace coalcheck::checks::evidence {

// The address comes from buffers that weren't given.
struct MissingData {
  std::vector<std::string> buffers;
  auto operator<=>(const MissingData&) const = default;
};

// One of the stricter rules of compute capability 1.0 and 1.1 is broken, or of a later generation that serves
// lanes in groups.
enum class OldRule { narrow_words, shared_word, out_of_order, ungrouped };

// The lanes take neighbouring elements, but their runs start or end badly.
struct BadlyPlaced {
  enum class Why {
    narrow_block,       // A row of the block is `amount` threads.
    row_pitch,          // Rows are `amount` bytes apart.
    varying_starts,     // Rows start anywhere.
    offset,             // Every run starts `amount` bytes into a sector.
    overlapping_tiles,  // Each block's tile starts `amount` bytes after the last.
    sliding_window,     // The start moves by `amount` bytes at a time.
    active_offset,      // The active lanes start `amount` bytes into a sector.
    ragged_rows,        // `amount` lanes are active, in `rows` rows.
    out_of_step,        // Some lanes are whole iterations ahead of the others.
    gaps_by_branch,     // `amount` lanes are active, with idle ones between.
  };
  Why why = Why::offset;
  int64_t amount = 0;
  uint64_t rows = 0;
  auto operator<=>(const BadlyPlaced&) const = default;
};

// Lanes, or groups of lanes, are evenly spaced with gaps between.
struct Spaced {
  enum class Why {
    swapped_with_y,  // That axis walks along the row.
    swapped_with_z,
    own_run,           // Each thread goes through its gap.
    other_parts,       // Other instructions take other parts of each gap.
    several_spacings,  // Groups of groups, as for the rows and planes of a patch.
    unused_gaps,
  };
  Why why = Why::unused_gaps;
  int64_t spacing_bytes = 0;
  int64_t taken_bytes = 0;
  bool grouped = false;
  auto operator<=>(const Spaced&) const = default;
};

struct Scattered {
  uint64_t lanes = 0;
  uint64_t places = 0;
  int64_t span_bytes = 0;
  bool own_runs = false;  // Each thread goes on from its place in small steps.
  auto operator<=>(const Scattered&) const = default;
};

// A copy that bypasses L1 puts the halves of a sector into different 32 B of shared memory.
struct SplitSectors {
  auto operator<=>(const SplitSectors&) const = default;
};

// A request to shared memory takes more wavefronts than it need.
struct Queued {
  enum class Why {
    same_word,     // Atomics on one word take turns.
    sparse_lanes,  // `amount` wide lanes are active, spread over the groups that are served together.
    even_step,     // Lanes are `amount` bytes apart.
    same_banks,
  };
  Why why = Why::same_banks;
  int64_t amount = 0;
  uint64_t wavefronts = 0;
  uint64_t ideal_wavefronts = 0;
  auto operator<=>(const Queued&) const = default;
};

// Who else uses the bytes that a request moves in vain.
struct Reuse {
  enum class By { later_iterations, same_warp, other_warps };
  By by = By::same_warp;
  bool all = false;
};

}  // namespace coalcheck::checks::evidence

namespace coalcheck::checks {

using Evidence =
    std::variant<evidence::MissingData, evidence::OldRule, evidence::BadlyPlaced, evidence::Spaced,
                 evidence::Scattered, evidence::SplitSectors, evidence::Queued>;

}  // namespace coalcheck::checks
