// The instructions with which a kernel makes a tensor map of its own.
#include "simulate/instructions/bulk.h"
#include "simulate/instructions/memory.h"
#include "simulate/instructions/opcodes.h"
#include "simulate/tensor_map.h"

namespace coalcheck::simulate {
namespace {

using Element = TensorMap::Element;
using Swizzle = TensorMap::Swizzle;

// In the order of lower_replace's names.
enum class Field : size_t {
  box,
  size,
  stride,
  element_stride,
  address,
  rank,
  element,
  interleave,
  swizzle,
  swizzle_atom,
  fill
};

struct Replacement {
  Field field;
  size_t axis = 0;
};

// PTX numbers three of the types otherwise than the driver does.
Element element_numbered(uint32_t number) {
  constexpr std::array kReordered = {Element::f32_ftz, Element::f64, Element::bf16};
  const uint32_t place = number - static_cast<uint32_t>(Element::f64);
  return place < kReordered.size() ? kReordered[place] : Element{number};
}

// The driver's swizzles of 128 B stand for a span and an atom together, which PTX sets one at a time.
Swizzle with_span(const Requester& by, Swizzle old, uint32_t number) {
  if (Swizzle{number} > Swizzle::span_128) {
    by.fault("asks for a swizzle of 96 B, which is unsupported on the CPU", ExitCode::cannot_measure);
  }
  return Swizzle{number} == Swizzle::span_128 ? std::max(old, Swizzle::span_128) : Swizzle{number};
}

Swizzle with_atom(const Requester& by, Swizzle old, uint32_t number) {
  if (old >= Swizzle::span_128) return Swizzle{static_cast<uint32_t>(Swizzle::span_128) + number};
  if (number == 0) return old;
  by.fault("sets a swizzle's atom before its span of 128 B, which is unsupported on the CPU",
           ExitCode::cannot_measure);
}

void replace(const Requester& by, TensorMap& map, Replacement what, uint64_t value) {
  const auto word = static_cast<uint32_t>(value);
  switch (what.field) {
    case Field::box: map.box[what.axis] = word; break;
    case Field::size: map.sizes[what.axis] = word; break;
    case Field::stride:
      // The last dimension has no next one to stride to, though code may set all five.
      if (what.axis < map.strides_bytes.size()) map.strides_bytes[what.axis] = value;
      break;
    case Field::element_stride: map.element_strides[what.axis] = word; break;
    case Field::address: map.address = value; break;
    case Field::rank: map.rank = word + 1; break;
    case Field::element: map.element = element_numbered(word); break;
    case Field::interleave: map.interleave = TensorMap::Interleave{word}; break;
    case Field::swizzle: map.swizzle = with_span(by, map.swizzle, word); break;
    case Field::swizzle_atom: map.swizzle = with_atom(by, map.swizzle, word); break;
    case Field::fill: map.fill = TensorMap::Fill{word}; break;
  }
}

// Inputs: the map's address, and the value.
void run_replace(Warp& warp, const MicroOp& op, LaneMask active) {
  for (const uint32_t lane : EachLane{active}) {
    const Requester by(warp, op, lane);
    Extent extent(by, Op::atomic, by.input<uint64_t>(0), sizeof(EncodedTensorMap), kBulkUnitBytes);
    EncodedTensorMap bytes;
    extent.read(bytes);
    TensorMap map = decode_tensor_map(bytes);
    replace(by, map, op.detail<Replacement>(), by.input<uint64_t>(1));
    extent.write(encode(map));
    extent.mark(extent.sources() | warp.registers.taint(op.ins[1]).within(1U << lane).sources);
  }
}

// Inputs: the target and the source, which are the same in all lanes.
void run_publish(Warp& warp, const MicroOp& op, LaneMask active) {
  const Requester by(warp, op, *EachLane{active});
  const Extent source(by, Op::load, by.input<uint64_t>(1), sizeof(EncodedTensorMap), kBulkUnitBytes);
  Extent target(by, Op::store, by.input<uint64_t>(0), sizeof(EncodedTensorMap), kBulkUnitBytes);
  EncodedTensorMap bytes;
  source.read(bytes);
  target.write(bytes);
  target.mark(source.sources());
}

void lower_replace(Emitter& e) {
  e.ignore({"tile", "b1024"});
  Replacement what{static_cast<Field>(e.required_choice(
      {"box_dim", "global_dim", "global_stride", "element_stride", "global_address", "rank", "elemtype",
       "interleave_layout", "swizzle_mode", "swizzle_atomicity", "fill_mode"}))};
  const bool has_axis = what.field <= Field::element_stride;
  if (has_axis) {
    what.axis = static_cast<size_t>(e.operand(1).value);
    if (e.operand(1).kind != ptx::Operand::Kind::integer || what.axis >= kMaxTensorRank) {
      throw Unsupported{"its dimension is not a number from 0 to 4"};
    }
  }
  const ptx::StateSpace space = e.space();
  const std::array ins = {generic_address(e, e.operand(0), space),
                          e.fit(e.read(has_axis ? 2 : 1, e.type()), Width::wide)};
  MicroOp& op = e.emit(run_replace, Role::memory, {}, ins, what);
  op.addresses = 1;
  op.writes_cells = cells_of({.space = space});
}

void lower_publish(Emitter& e) {
  take_memory_hints(e);
  e.ignore({"global", "shared::cta", "tensormap::generic", "sync", "aligned"});
  // One lane has usually made the map while the others went ahead.
  e.emit(Warp::gather, Role::control, {}, std::array{e.word(kAllLanes)},
         Collective{[](Warp&, const MicroOp&, LaneMask) {}});
  const std::array ins = {generic_address(e, e.operand(0), ptx::StateSpace::global),
                          generic_address(e, e.operand(1), ptx::StateSpace::shared)};
  MicroOp& op = e.emit(run_publish, Role::memory, {}, ins);
  op.addresses = 2;
  op.reads_cells = kSharedCells;
  op.writes_cells = kGlobalCells;
}

void lower_tensor_map(Emitter& e) {
  e.required_choice({"replace", "cp_fenceproxy"}) == 0 ? lower_replace(e) : lower_publish(e);
}

constexpr auto kTensorMapOpcodes = std::to_array<Opcode>({{"tensormap", lower_tensor_map}});

}  // namespace

std::span<const Opcode> tensor_map_opcodes() { return kTensorMapOpcodes; }

}  // namespace coalcheck::simulate
