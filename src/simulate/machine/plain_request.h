// The fast path for loads and stores. It takes "plain" requests, which are nearly all: every lane's address
// is valid and in one region, and no taint is tracked. MemoryRequest takes the others, and reports faults.
// Both paths must look the same to a kernel and to its observers.
//
// In these templates, `Address` is the type of the address register. `move` transfers the data: it is called
// with the LaneLayout, and with a Contiguous or a Paged.
#pragma once

#include "simulate/machine/memory_request.h"

namespace coalcheck::simulate {

// Contiguous and Paged turn a lane's distance from the request's lowest address into a host pointer.
struct Contiguous {
  std::byte* at(uint32_t distance) const { return lowest + distance; }
  static bool groups_are_contiguous(const LaneLayout&, uint32_t /*size_bytes*/) { return true; }

  std::byte* lowest;
};

struct Paged {
  std::byte* at(uint32_t distance) const {
    std::byte* page = region.page((lowest + distance) / kPageBytes, creates);
    return page != nullptr ? page + (lowest + distance) % kPageBytes : zeros;
  }
  // Whether no group of consecutive lanes runs into another page.
  bool groups_are_contiguous(const LaneLayout& layout, uint32_t size_bytes) const {
    bool all = true;
    for (uint32_t lane = 0; lane < kWarpSize; lane += LaneLayout::kGroupLanes) {
      all &=
          (lowest + layout.distances[lane]) % kPageBytes + LaneLayout::kGroupLanes * size_bytes <= kPageBytes;
    }
    return all;
  }

  Region& region;
  uint64_t lowest;  // An offset in the region.
  bool creates;
  std::byte* zeros;
};

// Points the route at the region that holds `address`, the request's lowest generic address. Returns false if
// the request doesn't fit in a region that the op may use.
bool find_route(Block& block, const MicroOp& op, Route& route, uint64_t address);

void announce_plain_request(Warp& warp, const MicroOp& op, LaneMask active, uint64_t start);

inline void end_plain_request(Warp& warp, const MicroOp& op, LaneMask active, Route& route, uint64_t start) {
  Block& block = warp.block;
  block.log.work += kWorkPerRequest;
  if (const uint64_t end = start + route.layout.span_bytes; end > route.extent_bytes) {
    uint64_t& extent = block.log.extents_bytes[route.region_index];
    route.extent_bytes = extent = std::max(extent, end);
  }
  const bool accounted_for = route.repeats != nullptr
                                 ? route.repeats->add(route.layout.number, start, warp.index)
                                 : block.observers.empty();
  if (!accounted_for) announce_plain_request(warp, op, active, start);
}

// Executes a request with the same layout and region as the op's last. Any other goes to Route::detour. It
// makes only tail calls, so it needs no stack frame.
template <class Address, class Move>
void repeat_plain_request(Warp& warp, const MicroOp& op, LaneMask active, Move move) {
  Route& route = warp.routes[op.route];
  LaneLayout& layout = route.layout;
  if (layout.pass != warp.pass) {
    if (warp.registers.taint(route.address).lanes != 0 ||
        !layout.follow(warp.registers.lanes<Address>(op.first_ins[0]), active)) {
      return route.detour(warp, op, active);
    }
    layout.pass = warp.pass;
  }
  const uint64_t start = route.start<Address>();
  std::byte* bytes = route.holds(start) ? route.contiguous(start) : nullptr;
  if (bytes == nullptr) return route.detour(warp, op, active);
  move(layout, Contiguous{bytes});
  end_plain_request(warp, op, active, route, start);
}

// For Route::detour: caches a new layout or region, and executes the request. Returns false, with no data
// moved, if the request isn't plain. `only_zeros()` tells whether all the values to store are zero.
template <class Address, Op Access, class OnlyZeros, class Move>
bool make_plain_request(Warp& warp, const MicroOp& op, LaneMask active, OnlyZeros only_zeros, Move move) {
  const auto& operand = op.detail<MemoryOperand>();
  Route& route = warp.routes[op.route];
  LaneLayout& layout = route.layout;
  if (warp.tracks(op) || warp.registers.taint(route.address).lanes != 0) return false;
  if (layout.pass != warp.pass) {
    if (!layout.learn(warp.registers.lanes<Address>(op.first_ins[0]), active, operand.size_bytes)) {
      return false;
    }
    layout.pass = warp.pass;
  }
  if (!route.holds(route.start<Address>()) &&
      !find_route(warp.block, op, route, operand.generic_address(static_cast<Address>(layout.lowest)))) {
    return false;
  }

  const uint64_t start = route.start<Address>();
  if (route.contiguous(start) != nullptr) {
    op.run(warp, op, active);  // The route is now cached, so the fast path succeeds.
    return true;
  }
  const bool creates = Access == Op::store && (route.region->buffer.storage || !only_zeros());
  try {
    move(layout, Paged{*route.region, start, creates, warp.block.zeros.data()});
  } catch (const OutOfMemory& full) {
    fault_out_of_memory(warp, op, active, *route.region, full);
  }
  end_plain_request(warp, op, active, route, start);
  return true;
}

}  // namespace coalcheck::simulate
