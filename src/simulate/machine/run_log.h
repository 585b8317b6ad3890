#pragma once

#include <optional>
#include <vector>

#include "launch/launch.h"
#include "simulate/machine/taint.h"
#include "simulate/program.h"
#include "types/omission_kind.h"

namespace coalcheck::simulate {

// What the interpreter records about the blocks that one worker ran, with or without observers.
struct RunLog {
  RunLog(const Program& program, uint32_t regions)
      : unjudged(program.places.size()),
        read_outside(program.places.size()),
        steered_by_missing_data(program.ops.size()),
        extents_bytes(regions) {}

  void merge(const RunLog& other);

  std::vector<std::optional<OmissionKind>> unjudged;  // By place.
  std::vector<uint8_t> read_outside;                  // By place: whether Host::read_outside was called.
  std::vector<uint8_t> steered_by_missing_data;       // By op.
  std::vector<uint64_t> extents_bytes;                // By region, the end of the highest access.
  std::vector<launch::Launch> children;
  std::vector<launch::Launch> tail_children;  // They start once all others have ended.
  Sources branch_sources = 0;
  bool steered_by_other_block = false;
  bool strayed = false;
  bool printed = false;
  uint64_t steps = 0;       // Ops that warps executed.
  uint64_t most_steps = 0;  // Of one block.
  uint64_t work = 0;        // Roughly the time taken, in units of one simple op.
};

}  // namespace coalcheck::simulate
