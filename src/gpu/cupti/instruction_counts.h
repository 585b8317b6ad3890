// What CUPTI's SASS metrics count for one machine instruction, and what that means in the model's terms.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "types/measured.h"

namespace coalcheck::gpu {

// Apart from sectors and wavefronts, each counts the instruction's warp-level executions as that kind.
enum class Metric {
  sectors,
  ideal_sectors,
  wavefronts,
  ideal_wavefronts,
  global_load,
  global_store,
  global_atomic,
  global_reduction,
  shared_load,
  shared_store,
  shared_atomic,
  width_1,
  width_2,
  width_4,
  width_8,
  width_16,
  local,
  texture,
  // Only later generations have these.
  matrix_load,
  async_copy,
  matrix_store,
  tma,
};

// In the order of the enumerators.
inline constexpr std::array kMetricNames = {
    "smsp__sass_sectors_mem_global",
    "smsp__sass_sectors_mem_global_ideal",
    "smsp__sass_l1tex_pipe_lsu_wavefronts_mem_shared",
    "smsp__sass_l1tex_pipe_lsu_wavefronts_mem_shared_ideal",
    "smsp__sass_inst_executed_op_global_ld",
    "smsp__sass_inst_executed_op_global_st",
    "smsp__sass_inst_executed_op_global_atom",
    "smsp__sass_inst_executed_op_global_red",
    "smsp__sass_inst_executed_op_shared_ld",
    "smsp__sass_inst_executed_op_shared_st",
    "smsp__sass_inst_executed_op_shared_atom",
    "smsp__sass_inst_executed_op_memory_8b",
    "smsp__sass_inst_executed_op_memory_16b",
    "smsp__sass_inst_executed_op_memory_32b",
    "smsp__sass_inst_executed_op_memory_64b",
    "smsp__sass_inst_executed_op_memory_128b",
    "smsp__sass_inst_executed_op_local",
    "smsp__sass_inst_executed_op_texture",
    "smsp__sass_inst_executed_op_ldsm",
    "smsp__sass_inst_executed_op_ldgsts",
    "smsp__sass_inst_executed_op_shared_stsm",
    "smsp__sass_inst_executed_op_tma",
};

struct InstructionCounts {
  uint32_t cubin_crc = 0;  // See cubin_crc() in sass_metrics.h.
  std::string function;    // Mangled.
  uint32_t offset = 0;     // Bytes into the function.
  std::array<uint64_t, kMetricNames.size()> values{};

  uint64_t operator[](Metric metric) const { return values[static_cast<size_t>(metric)]; }
};

// Adds the instruction to `result.accesses`, or to `result.not_judged` if no rule covers it. A generic load
// or store gives an access for each space that it reached. An asynchronous copy counts as a global load, and
// its shared side is left out.
void add_instruction(const InstructionCounts& counts, const SourceLine& source, MeasuredLaunch& result);

}  // namespace coalcheck::gpu
