// Caches the region that a memory op's last request went to. The next nearly always goes to the same
// region, and then translating its address takes one addition and a bounds check of its two ends.
#pragma once

#include "simulate/machine/lane_layout.h"
#include "simulate/machine/region.h"
#include "simulate/program.h"
#include "simulate/repeats.h"

namespace coalcheck::simulate {

struct alignas(64) Route {
  Route(const RoutePlan& its_plan, LaneLayout& its_layout, const Homes& homes)
      : layout(its_layout),
        address(its_plan.address.slot),
        misalignment(its_plan.size_bytes - 1),
        plan(its_plan) {
    layout.set_key(plan.key, homes.of_slot[plan.key.slot]);
  }

  // The offset in the region of the layout's lowest lane.
  uint64_t start() const { return layout.lowest + displacement; }
  // Whether every lane is aligned and within the region.
  bool holds(uint64_t start) const {
    return start < limit_bytes && start + layout.span_bytes <= limit_bytes && (start & misalignment) == 0;
  }
  // The host address of a request for which `holds(start)`. Null unless its bytes are contiguous there.
  std::byte* contiguous(uint64_t start, Op op) const {
    alignas(64) static std::array<std::byte, 64 << 10> zeros;  // Never written.
    if (bytes != nullptr) return bytes + start;
    if (op == Op::load && layout.span_bytes <= zeros.size() && region->is_blank()) return zeros.data();
    return region->contiguous(start, layout.span_bytes);
  }

  LaneLayout& layout;
  const Slot address;
  const uint32_t misalignment;
  uint64_t displacement = 0;
  uint64_t limit_bytes = 0;    // The region's size. Zero while no region is cached.
  uint64_t extent_bytes = 0;   // RunLog::extents_bytes is known to be at least this for the region.
  std::byte* bytes = nullptr;  // The host address of the whole region, if it is contiguous.
  Region* region = nullptr;    // Null for shared memory.
  Repeats* repeats = nullptr;  // The observer's, for this region.
  uint32_t region_index = 0;
  bool is_silent = false;  // No observer is told of its requests.
  const RoutePlan& plan;
};

}  // namespace coalcheck::simulate
