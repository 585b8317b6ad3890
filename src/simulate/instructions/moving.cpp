#include "simulate/instructions/moving.h"

#include "simulate/machine/plain_request.h"
#include "support/vectors.h"

namespace coalcheck::simulate {
namespace {

constexpr uint32_t kGroupLanes = LaneLayout::kGroupLanes;

template <class Element>
bool stores_only_zeros(Warp& warp, const MicroOp& op) {
  InRegister<Element> any_bits = 0;
  for (const Slot slot : std::span(op.ins).subspan(1)) {
    for (const auto value : warp.registers.lanes<InRegister<Element>>(slot)) any_bits |= value;
  }
  return any_bits == 0;
}

template <class Element>
[[gnu::noinline]] void load_any(Warp& warp, const MicroOp& op, LaneMask active) {
  const auto& operand = op.detail<MemoryOperand>();
  const MemoryRequest request(warp, op, operand, op.ins[0], active);
  for (uint32_t n = 0; n < op.outs.size(); ++n) {
    alignas(32) Lanes<InRegister<Element>> values;
    for (uint32_t lane = 0; lane < kWarpSize; ++lane) {
      values[lane] = reinterpret_cast<const Element*>(request.at(lane))[n];
    }
    warp.registers.write(op.outs[n], values, active);
    if (warp.tracks(op)) {
      warp.registers.taint(op.outs[n]).assign(active, request.taint(n * sizeof(Element), sizeof(Element)));
    }
  }
  if (operand.polls) note_poll(warp, op, request, operand.size_bytes, active);
}

template <class Element>
[[gnu::noinline]] void store_any(Warp& warp, const MicroOp& op, LaneMask active) {
  MemoryRequest request(warp, op, op.detail<MemoryOperand>(), op.ins[0], active,
                        stores_only_zeros<Element>(warp, op));
  for (uint32_t n = 0; n + 1 < op.ins.size(); ++n) {
    const auto& values = warp.registers.lanes<InRegister<Element>>(op.ins[n + 1]);
    for (uint32_t lane = 0; lane < kWarpSize; ++lane) {
      reinterpret_cast<Element*>(request.at(lane))[n] = static_cast<Element>(values[lane]);
    }
    if (warp.tracks(op)) {
      request.mark(n * sizeof(Element), sizeof(Element), warp.registers.taint(op.ins[n + 1]));
    }
  }
}

// Writes as many elements as a group has lanes, as one vector. GCC would turn a loop into a call of memmove,
// or into narrow stores, which a later op's wide load has to wait for.
template <class To, class ValueOf>
void set_group(To* to, ValueOf value_of) {
  using Vector [[gnu::vector_size(kGroupLanes * sizeof(To)), gnu::aligned(sizeof(To))]] = To;
  [&]<uint32_t... Index>(std::integer_sequence<uint32_t, Index...>) {
    *reinterpret_cast<Vector*>(to) = Vector{static_cast<To>(value_of(Index))...};
  }
  (std::make_integer_sequence<uint32_t, kGroupLanes>{});
}

// A plain load or store of `Count` elements for each lane.
template <Op Access, class Element, uint32_t Count>
class Move {
 public:
  static void run(Warp& warp, const MicroOp& op, LaneMask active) {
    if (active != kAllLanes || warp.routes[op.route].layout.kind == LaneLayout::Kind::any) {
      return warp.routes[op.route].plan.scattered(warp, op, active);
    }
    const Move move(warp, op, kAllLanes);
    repeat_plain_request<Access>(warp, op, kAllLanes, [&](const LaneLayout& layout, Contiguous memory) {
      move.in_groups(layout, memory);
    });
  }

  static void scattered(Warp& warp, const MicroOp& op, LaneMask active) {
    const Move move(warp, op, active);
    repeat_plain_request<Access>(
        warp, op, active, [&](const LaneLayout& layout, Contiguous memory) { move.by_lane(layout, memory); });
  }

  static void detour(Warp& warp, const MicroOp& op, LaneMask active) {
    const auto creates = [&] {
      return !kLoads &&
             (warp.routes[op.route].region->buffer.storage || !stores_only_zeros<Element>(warp, op));
    };
    const Move move(warp, op, active);
    make_plain_request<Access>(warp, op, active, creates, [&](const LaneLayout& layout, const Paged& memory) {
      if (!memory.creates && memory.region.is_blank()) {
        if constexpr (kLoads) move.load_zeros();
      } else if (layout.kind != LaneLayout::Kind::any &&
                 memory.groups_are_contiguous(layout, Count * sizeof(Element))) {
        move.in_groups(layout, memory);
      } else {
        move.by_lane(layout, memory);
      }
    });
  }

 private:
  using Word = InRegister<Element>;
  static constexpr bool kLoads = Access == Op::load;

  Move(Warp& warp, const MicroOp& op, LaneMask active)
      : registers_(warp.registers), op_(op), active_(active) {}

  std::array<Word*, Count> register_lanes() const {
    std::array<Word*, Count> values{registers_.lanes<Word>(kLoads ? op_.first_out : op_.first_ins[1]).data()};
    for (uint32_t n = 1; n < Count; ++n) {
      values[n] = registers_.lanes<Word>(kLoads ? op_.outs[n] : op_.ins[n + 1]).data();
    }
    return values;
  }

  void load_zeros() const {
    for (const Slot out : op_.outs) registers_.write(out, Lanes<Word>{}, active_);
  }

  // For a layout of any kind but `any`.
  template <class Memory>
  void in_groups(const LaneLayout& layout, const Memory& memory) const {
    const std::array<Word*, Count> values = register_lanes();
    const auto at = [&](uint32_t lane) {
      return reinterpret_cast<Element*>(memory.at(layout.distances[lane]));
    };
    if (std::is_same_v<Memory, Contiguous> && Count == 1 && layout.kind == LaneLayout::Kind::dense) {
      auto* elements = reinterpret_cast<Element*>(memory.at(0));
      if constexpr (sizeof(Element) < sizeof(Word)) {
        COALCHECK_INDEPENDENT_ITERATIONS
        for (uint32_t lane = 0; lane < kWarpSize; ++lane) move_lane(elements + lane, values, lane);
      } else {
        for (uint32_t lane = 0; lane < kWarpSize; lane += kGroupLanes) {
          move_group(elements + lane, values, lane);
        }
      }
    } else if (layout.kind == LaneLayout::Kind::alike) {
      for (uint32_t lane = 0; lane < kWarpSize; lane += kGroupLanes) {
        Element* elements = at(lane);
        if constexpr (!kLoads) move_lane(elements, values, lane + kGroupLanes - 1);  // The last lane's stays.
        for (uint32_t n = 0; kLoads && n < Count; ++n) {
          std::fill_n(values[n] + lane, kGroupLanes, Word{elements[n]});
        }
      }
    } else {
      for (uint32_t lane = 0; lane < kWarpSize; lane += kGroupLanes) move_group(at(lane), values, lane);
    }
  }

  template <class Memory>
  void by_lane(const LaneLayout& layout, const Memory& memory) const {
    const std::array<Word*, Count> values = register_lanes();
    const auto at = [&](uint32_t lane) {
      return reinterpret_cast<Element*>(memory.at(layout.distances[lane]));
    };
    if (!std::is_same_v<Memory, Contiguous> || active_ != kAllLanes) {
      for (const uint32_t lane : EachLane{active_}) move_lane(at(lane), values, lane);
    } else if constexpr (kLoads && Count == 1) {
      for (uint32_t lane = 0; lane < kWarpSize; lane += kGroupLanes) {
        set_group(values[0] + lane, [&](uint32_t within) { return *at(lane + within); });
      }
    } else {
      for (uint32_t lane = 0; lane < kWarpSize; ++lane) move_lane(at(lane), values, lane);
    }
  }

  static void move_lane(Element* elements, const std::array<Word*, Count>& values, uint32_t lane) {
    for (uint32_t n = 0; n < Count; ++n) {
      if constexpr (kLoads) values[n][lane] = elements[n];
      if constexpr (!kLoads) elements[n] = static_cast<Element>(values[n][lane]);
    }
  }

  static void move_group(Element* elements, const std::array<Word*, Count>& values, uint32_t first_lane) {
    for (uint32_t n = 0; n < Count; ++n) {
      if constexpr (kLoads) {
        set_group(values[n] + first_lane, [&](uint32_t lane) { return elements[lane * Count + n]; });
      } else {
        set_group(elements + n * kGroupLanes, [&](uint32_t within) {
          const uint32_t index = n * kGroupLanes + within;
          return values[index % Count][first_lane + index / Count];
        });
      }
    }
  }

  Registers& registers_;
  const MicroOp& op_;
  LaneMask active_;
};

// Lanes nearly always use one offset in their local memory, as for a spill or an array with a uniform index.
template <Op Access, class Element>
void move_local(Warp& warp, const MicroOp& op, LaneMask active) {
  const auto& operand = op.detail<MemoryOperand>();
  const Lanes<uint64_t>& addresses = warp.registers.lanes<uint64_t>(op.first_ins[0]);
  const uint64_t first = addresses[*EachLane{active}];
  const uint64_t offset = first + operand.offset;
  uint64_t flaws = (offset & (operand.size_bytes - 1)) | offset / kMaxLocalBytes;
  for (uint32_t lane = 0; lane < kWarpSize; ++lane) {
    flaws |= (addresses[lane] ^ first) & spread<uint64_t>(active, lane);
  }
  if (flaws != 0 || offset + operand.size_bytes > warp.least_local_bytes || warp.tracks(op) ||
      warp.registers.taint(op.ins[0]).lanes != 0) {
    return (Access == Op::load ? load_any<Element> : store_any<Element>)(warp, op, active);
  }
  for (uint32_t n = 0; n < operand.size_bytes / sizeof(Element); ++n) {
    auto& values = warp.registers.lanes<InRegister<Element>>(Access == Op::load ? op.outs[n] : op.ins[n + 1]);
    for (const uint32_t lane : EachLane{active}) {
      Element& element = reinterpret_cast<Element*>(warp.local[lane].bytes() + offset)[n];
      if constexpr (Access == Op::load) values[lane] = element;
      if constexpr (Access == Op::store) element = static_cast<Element>(values[lane]);
    }
  }
  warp.block.log.work += kWorkPerRequest;
  if (!operand.in_frame) warp.block.log.unjudged[op.place] = OmissionKind::local_memory;
  static constexpr Lanes<uint64_t> kAlike{};
  announce_sites(warp, operand, {MemorySpace::local, kLocalWindow, nullptr, active}, {offset, kAlike});
}

template <class Plain>
Mover plain_mover(Handler general) {
  return {vectorized<Plain::run>(), vectorized<Plain::detour>(), general, vectorized<Plain::scattered>()};
}

template <Op Access, class Element>
Mover mover_of(const MemoryOperand& operand) {
  const Handler general = Access == Op::load ? load_any<Element> : store_any<Element>;
  if (Access == Op::load && operand.polls) return {general};
  if (operand.space == ptx::StateSpace::local) {
    return {operand.address_width == Width::wide ? vectorized<move_local<Access, Element>>() : general};
  }
  switch (operand.size_bytes / sizeof(Element)) {
    case 1: return plain_mover<Move<Access, Element, 1>>(general);
    case 2: return plain_mover<Move<Access, Element, 2>>(general);
    case 4: return plain_mover<Move<Access, Element, 4>>(general);
    default: return {general};
  }
}

template <Op Access>
constexpr std::array kMovers = {mover_of<Access, uint8_t>, mover_of<Access, uint16_t>,
                                mover_of<Access, uint32_t>, mover_of<Access, uint64_t>};

}  // namespace

Mover mover_for(const MemoryOperand& operand, uint32_t element_bytes) {
  const auto& movers = operand.op == Op::load ? kMovers<Op::load> : kMovers<Op::store>;
  return movers.at(std::countr_zero(element_bytes))(operand);
}

void note_poll(Warp& warp, const MicroOp& op, const MemoryRequest& request, uint32_t size_bytes,
               LaneMask active) {
  if (op.tracking != Tracking::steering) return;
  for (const uint32_t lane : EachLane{active}) {
    uint64_t seen = 0;
    std::memcpy(&seen, request.at(lane), std::min<size_t>(size_bytes, sizeof seen));
    warp.polled(seen + request.address(lane) * (lane + 2));
  }
}

}  // namespace coalcheck::simulate
