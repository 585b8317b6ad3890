// The flow-insensitive data-flow graph of a program.
#pragma once

#include "simulate/facts/graph.h"
#include "simulate/program.h"

namespace coalcheck::simulate {

// The graph's nodes are the values, then the ops, then shared and local memory. An edge leads from each input
// to its op, and from the op to each output. A PTX register is one value. Instructions reuse the slots of
// temporaries, so each such slot is a separate value in each instruction.
class DataFlow {
 public:
  explicit DataFlow(const Program& program);

  uint32_t value(const MicroOp& op, Slot slot) const {
    const bool temporary = slot >= first_temporary_ && slot < first_lasting_;
    return temporary ? temporaries_[op.place] + slot - first_temporary_ : slot;
  }
  uint32_t node_of_op(uint32_t op) const { return first_op_ + op; }
  uint32_t node_of(Cells cells) const { return first_cells_ + std::countr_zero(unsigned{cells}); }
  // kNoNode if the node is no op.
  uint32_t op_at(uint32_t node) const {
    return node >= first_op_ && node < first_cells_ ? node - first_op_ : kNoNode;
  }
  // Adds a node for an analysis to use as a source or a sink.
  uint32_t add_node();

  // Global memory has no edges, since which buffers alias is known only at launch.
  Graph graph;

 private:
  Slot first_temporary_;
  Slot first_lasting_;
  std::vector<uint32_t> temporaries_;  // By place, the value of its first temporary.
  uint32_t first_op_ = 0;
  uint32_t first_cells_ = 0;
};

}  // namespace coalcheck::simulate
