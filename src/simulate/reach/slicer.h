#pragma once

#include "simulate/facts/control_flow.h"
#include "simulate/facts/data_flow.h"

namespace coalcheck::simulate {

// Computes an op's backward slice, which is the ops that decide whether it runs: the branches and calls that
// lead to it, the ops that compute their conditions, the branches that lead to those, and so on.
class Slicer {
 public:
  explicit Slicer(const Program& program);

  // The slice, sorted. It stops at loads from shared or local memory, unless `through_stores`.
  std::vector<uint32_t> deciding(uint32_t op, bool through_stores) const;

  const ControlFlow control;

 private:
  const Program& program_;
  const DataFlow data_;
  Graph needs_;  // The reversed data flow, plus a node for each basic block and each routine.
  uint32_t first_stretch_;
};

}  // namespace coalcheck::simulate
