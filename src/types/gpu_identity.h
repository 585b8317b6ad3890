// Which GPU measured something.
#pragma once

#include <cstdint>
#include <string>

#include "types/traffic.h"

namespace coalcheck {

// As the driver reports them. Zero where it doesn't, and in a saved report.
struct GpuSizes {
  uint32_t sms = 0;
  uint32_t threads_per_sm = 0;
  uint32_t blocks_per_sm = 0;
  uint32_t registers_per_sm = 0;
  uint32_t shared_bytes_per_sm = 0;
  uint32_t l2_bytes = 0;
  uint32_t clock_khz = 0;
  uint32_t memory_clock_khz = 0;
  uint32_t bus_bits = 0;
  uint32_t floats_per_double = 0;  // How many times faster arithmetic is in single precision.

  // DRAM makes two transfers in each cycle of its clock.
  double peak_bytes_per_second() const { return 2 * (1e3 * memory_clock_khz) * (bus_bits / 8.0); }
};

struct GpuIdentity {
  std::string name;
  Arch arch;
  GpuSizes sizes;

  bool operator==(const GpuIdentity& other) const { return name == other.name && arch == other.arch; }
};

}  // namespace coalcheck
