#include "simulate/count/request_costs.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

namespace coalcheck::simulate {
namespace {

uint32_t below(uint32_t end) { return *rc::gen::resize(100, rc::gen::inRange(0U, end)); }

RC_GTEST_PROP(RequestCosts, FollowTheRulesWhateverRequestCameBefore, ()) {
  const uint32_t width_bytes = 1U << below(5);
  const auto op = *rc::gen::element(coalcheck::Op::load, coalcheck::Op::store, coalcheck::Op::atomic);
  const uint64_t stride = below(140);
  const uint32_t lanes_per_address = 1U << below(3);
  Lanes<uint64_t> offsets;
  for (uint32_t lane = 0; lane < kWarpSize; ++lane) {
    offsets[lane] = lane / lanes_per_address * stride * width_bytes;
  }
  LaneMask lanes = kAllLanes;

  RequestCosts shared;
  RequestCosts global;
  for (int request = 0; request < 40; ++request) {
    RC_ASSERT(shared.in_shared(offsets, lanes, width_bytes, op) ==
              shared_traffic(offsets, lanes, width_bytes, op));
    RC_ASSERT(global.in_global(offsets, lanes, width_bytes) ==
              global_traffic(offsets, lanes, width_bytes, op, Arch{90}));
    const uint64_t move = uint64_t{below(100)} * width_bytes;
    for (uint64_t& offset : offsets) offset += move;
    if (below(8) == 0) offsets[below(kWarpSize)] += move;
    if (below(8) == 0) lanes = kAllLanes >> below(kWarpSize);
  }
}

RC_GTEST_PROP(RequestCosts, CountScatteredLanesAsTheRulesDo, ()) {
  const uint32_t end = 1U << below(16);
  const uint64_t step_bytes = uint64_t{1} << below(40);
  Lanes<uint64_t> offsets;
  for (uint64_t& offset : offsets) offset = below(end) * step_bytes + below(64);
  const LaneMask lanes = below(2) == 0 ? kAllLanes : below(kAllLanes) + 1;
  RC_ASSERT(count_distinct(offsets, lanes, 5) == count_sectors(offsets, lanes));
}

}  // namespace
}  // namespace coalcheck::simulate
