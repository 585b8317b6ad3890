#include "simulate/machine/plain_request.h"

namespace coalcheck::simulate {
namespace {

// Points the route at the region that holds `address`, the request's lowest generic address. Returns false if
// the request doesn't fit in a region that the op may use.
[[gnu::noinline]] bool find_region(Block& block, const MicroOp& op, Route& route, uint64_t address) {
  using enum ptx::StateSpace;
  const auto& operand = op.detail<MemoryOperand>();
  const bool writes = operand.op != Op::load;
  if (address < kHostAddressLimit) address = block.memory.from_host(address);
  const uint64_t index = region_of(address);
  Region* region = block.memory.find(address);
  if (index == kSharedWindow) {
    if (operand.space != shared && operand.space != generic) return false;
    route.limit_bytes = block.shared.size_bytes();
    route.bytes = block.shared.bytes();
  } else {
    if (region == nullptr || operand.space == shared || (writes && region->constant)) return false;
    if (operand.op == Op::atomic && region->buffer.home != launch::Buffer::Home::device) return false;
    route.limit_bytes = region->limit_bytes;
    route.bytes = region->whole(writes);
  }
  const uint64_t start = address - region_address(index);
  route.displacement = start - route.layout.lowest;
  route.region = region;
  route.extent_bytes = 0;
  route.repeats = nullptr;
  route.is_silent = block.observers.empty() || operand.site_count == 0 || index == kParameterRegion;
  route.region_index = static_cast<uint32_t>(index);
  if (!route.holds(start)) {
    route.limit_bytes = 0;
    return false;
  }
  if (region != nullptr) region->note_use(!writes && op.tracking == Tracking::steering, writes);
  return true;
}

bool cache_request(Warp& warp, const MicroOp& op, LaneMask active) {
  Route& route = warp.routes[op.route];
  LaneLayout& layout = route.layout;
  Registers& registers = warp.registers;
  const bool is_plain = !warp.tracks(op) && registers.taint(route.address).lanes == 0;
  if (is_plain && layout.pass == warp.pass && route.holds(route.start())) return true;
  update_address(warp, op, active);
  const auto cache = [&](const auto& addresses) {
    const auto& operand = op.detail<MemoryOperand>();
    if (layout.pass != warp.pass && !layout.learn(registers, addresses, active, operand.size_bytes)) {
      return false;
    }
    layout.pass = warp.pass;
    return route.holds(route.start()) ||
           find_region(warp.block, op, route, operand.generic_address(addresses[layout.lowest_lane]));
  };
  return is_plain &&
         (route.plan.address.width == Width::wide ? cache(registers.lanes<uint64_t>(op.first_ins[0]))
                                                  : cache(registers.lanes<uint32_t>(op.first_ins[0])));
}

}  // namespace

void update_address(Warp& warp, const MicroOp& op, LaneMask active) {
  for (const uint32_t index : warp.routes[op.route].plan.feeders) {
    const MicroOp& feeder = warp.block.program.ops[index];
    feeder.run(warp, feeder, active);
  }
}

bool find_route(Warp& warp, const MicroOp& op, LaneMask active) {
  static const auto kCache = vectorized<cache_request>();
  return kCache(warp, op, active);
}

void announce_plain_request(Warp& warp, const MicroOp& op, LaneMask active, uint64_t start) {
  Route& route = warp.routes[op.route];
  const auto& operand = op.detail<MemoryOperand>();
  const bool may_repeat = warp.block.observers.size() == 1 && operand.site_count == 1;
  announce_sites(warp, operand,
                 {.space = route.region != nullptr ? space_of(*route.region) : MemorySpace::shared,
                  .region = route.region_index,
                  .buffer = route.region != nullptr ? &route.region->buffer : nullptr,
                  .lanes = active,
                  .layout = route.layout.number,
                  .repeats = may_repeat ? &route.repeats : nullptr},
                 {start, route.layout.wide_distances});
}

}  // namespace coalcheck::simulate
