// What a GPU measured of a whole launch. None of these figures is ever computed or estimated.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "types/request.h"

namespace coalcheck {

// The L1 cache's own totals for the launch. Always measured.
struct HardwareCounters {
  uint64_t gld_requests = 0;
  uint64_t gld_transactions = 0;
  uint64_t gst_requests = 0;
  uint64_t gst_transactions = 0;

  bool operator==(const HardwareCounters&) const = default;
};

// Always measured, also where the counts were computed. A pattern is timed on a larger launch than it is
// counted on.
struct Timing {
  Dim3 grid;  // Of the timed launch.
  uint32_t runs = 0;
  double median_ns = 0;
  double min_ns = 0;
  double max_ns = 0;
  double useful_bytes_per_second = 0;
  double peak_bytes_per_second = 0;  // The device's, from its memory clock and bus width.
  std::string baseline;              // "stride 1, offset 0", or a variant's name. Empty if there is none.
  std::optional<double> time_vs_baseline;  // On equal work.
  std::optional<uint64_t> dram_read_bytes;
  std::optional<uint64_t> dram_write_bytes;

  bool operator==(const Timing&) const = default;
};

// How long a kernel took within its own program, on launches that no counting slowed down.
struct KernelTime {
  double ns = 0;          // Of one launch.
  uint64_t launches = 0;  // How many were timed.

  bool operator==(const KernelTime&) const = default;
};

}  // namespace coalcheck
