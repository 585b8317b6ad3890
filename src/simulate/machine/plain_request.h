// The fast path for loads, stores and atomics. It takes "plain" requests, which are nearly all: every lane's
// address is valid and in one region, and no taint is tracked. MemoryRequest takes the others, and reports
// faults. Both paths must look the same to a kernel and to its observers.
//
// In these templates, `move` transfers the data: it is called
// with the LaneLayout, and with a Contiguous or a Paged.
#pragma once

#include "simulate/machine/memory_request.h"

namespace coalcheck::simulate {

// Contiguous and Paged turn a lane's distance from the request's lowest address into a host pointer.
struct Contiguous {
  std::byte* at(uint32_t distance) const { return lowest + distance; }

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

// Executes the folded ops that compute the op's address register.
void update_address(Warp& warp, const MicroOp& op, LaneMask active);

// Caches the request's layout and region in its route. If the request isn't plain, it calls `update_address`
// and returns false.
bool find_route(Warp& warp, const MicroOp& op, LaneMask active);

void announce_plain_request(Warp& warp, const MicroOp& op, LaneMask active, uint64_t start);

inline void end_plain_request(Warp& warp, const MicroOp& op, LaneMask active, Route& route, uint64_t start) {
  Block& block = warp.block;
  block.log.work += kWorkPerRequest;
  if (const uint64_t end = start + route.layout.span_bytes; end > route.extent_bytes) {
    uint64_t& extent = block.log.extents_bytes[route.region_index];
    route.extent_bytes = extent = std::max(extent, end);
  }
  const bool accounted_for =
      route.repeats != nullptr ? route.repeats->add(route.layout.number, start, warp.index) : route.is_silent;
  if (!accounted_for) announce_plain_request(warp, op, active, start);
}

// Executes a request with the same layout and region as the op's last, whose bytes are contiguous. Any other
// goes to RoutePlan::detour. It makes only tail calls, so it needs no stack frame.
template <Op Access, class Move>
void repeat_plain_request(Warp& warp, const MicroOp& op, LaneMask active, Move move) {
  Route& route = warp.routes[op.route];
  LaneLayout& layout = route.layout;
  if (layout.pass != warp.pass) {
    if (warp.registers.taint(route.address).lanes != 0 || !layout.follow(warp.registers, active)) {
      return route.plan.detour(warp, op, active);
    }
    layout.pass = warp.pass;
  }
  const uint64_t start = route.start();
  std::byte* bytes = route.holds(start) ? route.contiguous(start, Access) : nullptr;
  if (bytes == nullptr) return route.plan.detour(warp, op, active);
  move(layout, Contiguous{bytes});
  end_plain_request(warp, op, active, route, start);
}

// For RoutePlan::detour. `creates()` tells whether pages of zeros must be created.
template <Op Access, class Creates, class Move>
void make_plain_request(Warp& warp, const MicroOp& op, LaneMask active, Creates creates, Move move) {
  Route& route = warp.routes[op.route];
  if (!find_route(warp, op, active)) return route.plan.general(warp, op, active);
  const uint64_t start = route.start();
  // The route is now cached, so the fast path succeeds.
  if (route.contiguous(start, Access) != nullptr) return op.run(warp, op, active);
  try {
    move(route.layout, Paged{*route.region, start, creates(), warp.block.zeros.data()});
  } catch (const OutOfMemory& full) {
    fault_out_of_memory(warp, op, active, *route.region, full);
  }
  end_plain_request(warp, op, active, route, start);
}

}  // namespace coalcheck::simulate
