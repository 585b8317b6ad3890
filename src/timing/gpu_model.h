// All that the estimate knows of a GPU: its sizes, and the speed of each part.
//
// A description is a JSON file. `coalcheck calibrate` writes one with measured speeds. An uncalibrated one
// holds the GPU's published figures, which are used to scale the H100's measured speeds.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "types/gpu_identity.h"

namespace coalcheck::timing {

// Each is measured by one benchmark of src/timing/calibrate, in which nothing else is busy.
struct Speeds {
  double launch_ns = 0;  // An empty launch, between two events.
  double block_starts_per_ns = 0;
  double block_turnaround_ns = 0;  // From the end of a block until the next one runs in its place.

  double dram_read_bytes_per_ns = 0;
  double dram_write_bytes_per_ns = 0;
  double dram_copy_bytes_per_ns = 0;  // Read and written, in equal parts.
  // Accesses far from all others. Each opens a DRAM row, however few bytes it needs.
  double dram_scattered_reads_per_ns = 0;
  double dram_scattered_writes_per_ns = 0;
  double dram_latency_ns = 0;
  double dram_latency_spread_ns = 0;  // The slowest of n scattered loads takes ln n times this much longer.
  // The fraction by which load latency grows when memory is fully busy: with a copy, and with reads alone.
  double latency_growth = 0;
  double read_latency_growth = 0;

  double l2_kept_bytes = 0;  // Under L2's size where each half of the GPU caches its own copy.
  double l2_read_sectors_per_ns = 0;
  double l2_common_sectors_per_ns = 0;  // Where neighbouring blocks read the same, and requests can merge.
  double l2_read_requests_per_ns = 0;   // A request is for one line of 128 B.
  // A write costs the sum of its request and its sectors.
  double l2_write_request_ns = 0;
  double l2_write_sector_ns = 0;
  double l2_write_partial_sector_ns = 0;
  double l2_latency_ns = 0;
  // An atomic's cost for each sector that it updates, and if it returns the old value too.
  double l2_update_ns = 0;
  double l2_exchange_ns = 0;
  double atomic_window = 0;  // The atomics in flight, as a multiple of those of the resident threads.
  // The interval between successive atomic updates of one sector.
  double integer_atomic_ns = 0;
  double float_atomic_ns = 0;

  // The rest are for one SM, and count the instructions of whole warps.
  double l1_wavefronts_per_ns = 0;
  double l1_requests_per_ns = 0;  // To global memory, where they hit.
  double l1_lines_per_ns = 0;     // Tag lookups of 128 B lines.
  double l1_latency_ns = 0;
  double constant_reads_per_ns = 0;  // Of distinct addresses.
  double instructions_per_ns = 0;
  double integer_instructions_per_ns = 0;
  double special_instructions_per_ns = 0;  // Roots, reciprocals, logarithms and the like.
  double double_instructions_per_ns = 0;
  // Multiply-adds of 16-bit elements by mma and by wgmma, and of doubles by mma.
  double matrix_products_per_ns = 0;
  double group_matrix_products_per_ns = 0;
  double double_matrix_products_per_ns = 0;
  double shared_swap_ns = 0;  // A pass of the loop that adds a float in shared memory.

  // What a warp waits for, with the SM to itself.
  double instruction_latency_ns = 0;  // Of a multiply-add, which is four cycles.
  double special_latency_ns = 0;
  double shared_latency_ns = 0;
  double shared_swap_latency_ns = 0;
  double group_matrix_latency_ns = 0;  // Beyond the product's own time.
  double bulk_latency_ns = 0;          // Beyond that of a load.
  double call_ns = 0;                  // Or a return, beyond its stall.
  double barrier_ns = 0;

  double cycle_ns() const { return instruction_latency_ns / 4; }
};

struct GpuModel {
  std::string name;    // As --gpu takes it: "h100".
  GpuIdentity device;  // As its driver names it.
  bool calibrated = false;
  bool knows_tensor_cores = false;  // Their speeds were measured, and not scaled.

  uint32_t sms = 0;
  uint32_t warps_per_sm = 0;
  uint32_t blocks_per_sm = 0;
  uint32_t registers_per_sm = 0;
  uint32_t shared_bytes_per_sm = 0;
  uint32_t l2_bytes = 0;
  // Both are zero if the description doesn't say. No estimate depends on them.
  uint32_t memory_gib = 0;
  uint32_t memory_bus_bits = 0;
  Speeds speeds;
};

// A shipped description by its name, or a file. Throws BadInput.
GpuModel load_gpu(const std::string& name_or_path);

// The shipped description of this GPU if there is one. Otherwise one made from the sizes that its driver
// reported or, lacking those, that of the default GPU for its architecture. Unset for old generations.
std::optional<GpuModel> closest_gpu(const GpuIdentity& device);

// With the sizes that the driver gave, and no speeds.
GpuModel sized_as(const GpuIdentity& device);

// Covers its sizes and speeds, but not its name.
std::string hash_of(const GpuModel& gpu);

// The file that `load_gpu` reads.
std::string to_json(const GpuModel& gpu);

}  // namespace coalcheck::timing
