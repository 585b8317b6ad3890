// How long a launch would take on some GPU, as src/timing works it out. Nothing here was measured, and no
// report may show it as if it were.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "types/enum_names.h"

namespace coalcheck {

// The parts of a GPU that work side by side. A launch takes a little longer than the busiest of them.
COALCHECK_NAMED_ENUM(Part, dram, l2_reads, l2_writes,
                     l1,  // With shared memory, which is the same hardware.
                     constant_cache,
                     atomics,     // Updates that queue at an address.
                     arithmetic,  // Issuing instructions, and the units that execute them.
                     latency,     // Warps wait for memory, and too few others are resident to fill the time.
                     block_starts,  // The GPU hands out only so many blocks a second.
                     tensor_cores);
inline constexpr size_t kParts = kNames<Part>.size();

// How long each part is busy, indexed by Part.
using BusyTimes = std::array<double, kParts>;

// Why an estimate is only a rough guide. Reports say so in place of a confident figure.
COALCHECK_NAMED_ENUM(
    Doubt,
    tensor_cores,     // The GPU's description has no measured speeds for them.
    unmodelled,       // Textures move data that the cache model doesn't see.
    missing_data,     // Zeros stood in for data that steers addresses or branches.
    from_counts,      // A GPU counted, which tells little about reuse.
    pinned_host,      // It accesses the host's memory, which is timed as if it were the GPU's own.
    races,            // Blocks write the same places, and the order in which they come decides the time.
    divergent_calls,  // Lanes part ways in recursion or in calls through pointers.
    uneven_blocks,    // The blocks that were recorded may be unlike the others.
    large_code);      // It runs more code than the caches for instructions hold.

struct Estimate {
  std::string gpu;          // As --gpu names it: "h100".
  std::string gpu_hash;     // Of the sizes and speeds that went by that name. Empty in a report of 0.2.0.
  bool calibrated = false;  // If not, the GPU's speeds are its maker's published figures.
  double ns = 0;            // The whole launch as it was given, from a cold L2 cache, between two events.
  std::optional<Doubt> doubt;

  // Whether the launch is large enough to keep the GPU busy. If it isn't, every figure below is for a grid
  // that does, so that a small test is judged as its real use would be.
  bool fills_gpu = true;
  double fill = 1;                 // How many times the given grid that one is.
  double filled_ns = 0;            // Equal to `ns` where the launch fills the GPU.
  double mended_ns = 0;            // With the best remedy of every finding.
  double slowdown = 1;             // `filled_ns` over `mended_ns`.
  double unaccepted_slowdown = 1;  // The same without mending accepted findings. Gates look at this one.
  Part limit = Part::dram;
  BusyTimes busy_ns{};
  BusyTimes mended_busy_ns{};

  // Measures of the work that the launch as given does, by which `diff` tells a slower kernel from a larger
  // problem.
  uint64_t distinct_bytes = 0;  // Of global memory that it reads or writes.
  uint64_t threads = 0;

  // Of the launch as given too.
  uint64_t dram_read_bytes = 0;
  uint64_t dram_write_bytes = 0;
  double l2_hit_share = 0;  // Of the bytes that are read from L2, those that it needn't fetch from DRAM.

  uint32_t registers = 0;       // Of a thread, from ptxas. Zero if unknown.
  uint32_t resident_warps = 0;  // In one SM.

  bool operator==(const Estimate&) const = default;
};

}  // namespace coalcheck
