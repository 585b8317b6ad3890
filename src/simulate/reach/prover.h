// Proves by abstract interpretation that no thread in a box of blocks executes a given op.
//
// It evaluates only the op's slice (see slicer.h), once for the whole box, with a Range in each register.
// Where a condition can go either way it follows both sides, and merges their ranges where they meet. An op
// whose inputs are all exact is run by the interpreter, so floats and loads of given data work too.
#pragma once

#include <map>
#include <span>

#include "simulate/machine/block.h"
#include "simulate/reach/range.h"
#include "simulate/reach/slicer.h"

namespace coalcheck::simulate {

// The blocks between two corners, which are included.
struct Box {
  Dim3 first;
  Dim3 last;
};

class Prover {
 public:
  // `slice` is what decides whether `target` runs. `scratch` is a warp of the launch that nothing observes.
  // `may_load` says that no block can change what a load of the slice reads from global memory.
  Prover(const ControlFlow& control, std::span<const uint32_t> slice, uint32_t target, Warp& scratch,
         bool may_load);

  // False only if no thread of the box can reach the target. Adds the number of ops evaluated to `steps`.
  bool may_reach(const Box& box, uint64_t& steps);

 private:
  using State = std::vector<Range>;  // Of the slots that the slice uses.
  struct Step {
    const MicroOp* op;
    bool is_goal;
    bool is_calculable;  // The interpreter can give its result from its inputs.
    uint32_t guard;      // These three are positions in a State.
    std::vector<uint32_t> ins;
    std::vector<uint32_t> outs;
  };
  // The steps of one node of the control flow, and the next nodes with steps.
  struct Stretch {
    std::vector<Step> steps;
    std::vector<uint32_t> taken;  // Where the last step leads if it is a branch and its guard holds.
    uint32_t otherwise = kNoNode;
  };

  uint32_t position_of(Slot slot, Width width);
  void link(const ControlFlow& control);
  State start(const Box& box) const;
  void execute(const Step& step, Range guard, State& state);
  bool calculate(const Step& step, const State& state);

  const Program& program_;
  Warp& scratch_;
  std::map<uint32_t, uint32_t> positions_;  // By slot and width.
  State initial_;
  std::map<uint32_t, Stretch> stretches_;
  uint32_t entry_ = kNoNode;
};

}  // namespace coalcheck::simulate
