// An access under diagnosis, and what its samples show together: how addresses move from thread to thread,
// block to block and visit to visit. Each figure is unset where the samples don't show it or disagree.
#pragma once

#include "checks/rows/index.h"
#include "checks/rows/lane_map.h"
#include "checks/source_facts.h"
#include "types/access_id.h"
#include "types/measured.h"

namespace coalcheck::checks {

class Subject {
 public:
  Subject(const MeasuredAccess& measured, const MeasuredLaunch& whole, const SourceFacts& facts);

  // Bytes from one value of threadIdx.y to the next, for lanes that are `step_x` apart. Or of z, if y is
  // flat.
  std::optional<int64_t> row_step(int64_t step_x) const;
  std::optional<int64_t> block_step(uint32_t Dim3::*axis) const;
  // Between neighbouring warps in one row of the block.
  std::optional<int64_t> warp_step() const;
  // From one execution by a warp to its next.
  std::optional<int64_t> visit_step() const;
  // From this access to another in the same thread.
  std::optional<int64_t> distance_to(const Subject& other) const;
  // Whether the other is likely a copy that unrolling made.
  bool is_copy(const Subject& other) const;

  // What a request with this access's width and kind would cost, and how much of that is excess.
  Traffic cost(const Request& request) const;
  uint64_t excess(const Request& request) const;

  // These take a while, and most accesses never need them, so they are worked out on first use.
  const std::optional<Index>& index() const;
  const Declaration& declaration() const;

  const MeasuredAccess& access;
  const MeasuredLaunch& launch;
  const AccessId id;
  const int64_t width;  // In bytes.
  std::vector<LaneMap> maps;
  std::vector<const Subject*> siblings;  // Nearby instructions on the same buffer.

 private:
  const SourceFacts& facts_;
  mutable bool fitted_ = false;
  mutable std::optional<Index> index_;
  mutable std::optional<Declaration> declaration_;
};

}  // namespace coalcheck::checks
