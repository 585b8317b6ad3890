// How the lanes of one request lie in memory.
#pragma once

#include <optional>
#include <vector>

#include "types/request.h"

namespace coalcheck::checks {

struct LaneAddress {
  uint32_t lane;
  Dim3 thread;
  int64_t address;
};

// Bytes that the lanes cover without a gap.
struct Run {
  int64_t start;
  int64_t size_bytes;
};

struct LaneMap {
  LaneMap(const Request& sample, Dim3 block, uint32_t width_bytes);

  const Request* request;
  std::vector<LaneAddress> lanes;  // The active ones.
  std::vector<Run> runs;           // Rising.
  size_t rows = 1;                 // The distinct values of threadIdx.y and z.
  bool rows_are_runs = true;       // No row has a gap in it.
  bool has_idle_lanes = false;
  // Bytes from one threadIdx.x to the next, if that holds for all lanes, and if it holds for nearly all.
  std::optional<int64_t> exact_step;
  std::optional<int64_t> usual_step;

  // The distance between the starts of runs, if there are several, evenly spaced. The ends may be cut short.
  std::optional<int64_t> run_spacing() const;
};

bool same_row(Dim3 a, Dim3 b);

}  // namespace coalcheck::checks
