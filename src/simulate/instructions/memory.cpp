#include "simulate/instructions/memory.h"

#include "simulate/instructions/opcodes.h"

namespace coalcheck::simulate {
namespace {

template <class Element>
using InRegister = std::conditional_t<sizeof(Element) == 8, uint64_t, uint32_t>;

template <class Element>
void load(Warp& warp, const Op& op, LaneMask active) {
  const auto& operand = op.detail<MemoryOperand>();
  const MemoryRequest request(warp, op, operand, op.ins[0], active);
  for (uint32_t n = 0; n < op.outs.size(); ++n) {
    alignas(32) Lanes<InRegister<Element>> values;
#pragma GCC unroll 8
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
void store(Warp& warp, const Op& op, LaneMask active) {
  const std::span<const Slot> values = std::span(op.ins).subspan(1);
  InRegister<Element> any_bits = 0;
  for (const Slot slot : values) {
    const auto& lanes = warp.registers.lanes<InRegister<Element>>(slot);
    for (uint32_t lane = 0; lane < kWarpSize; ++lane) any_bits |= lanes[lane];
  }
  MemoryRequest request(warp, op, op.detail<MemoryOperand>(), op.ins[0], active, any_bits == 0);
  for (uint32_t n = 0; n < values.size(); ++n) {
    const auto& lanes = warp.registers.lanes<InRegister<Element>>(values[n]);
#pragma GCC unroll 8
    for (uint32_t lane = 0; lane < kWarpSize; ++lane) {
      reinterpret_cast<Element*>(request.at(lane))[n] = static_cast<Element>(lanes[lane]);
    }
    if (warp.tracks(op)) request.mark(n * sizeof(Element), sizeof(Element), warp.registers.taint(values[n]));
  }
}

// A kernel's parameter, at an offset that was checked when it was lowered.
template <class Element>
void load_parameter(Warp& warp, const Op& op, LaneMask active) {
  Element value{};
  std::memcpy(&value, &warp.block.memory.parameters()[op.detail<uint32_t>()], sizeof value);
  alignas(32) Lanes<InRegister<Element>> values;
  values.fill(value);
  warp.registers.write(op.outs[0], values, active);
}

// Which of the element types of 1, 2, 4 and 8 bytes.
size_t element_index(uint32_t size_bytes, size_t count) {
  const size_t each = count == 0 ? 0 : size_bytes / count;
  if (!std::has_single_bit(each) || each > 8 || each * count != size_bytes) {
    throw Unsupported{"its operands don't fit its type"};
  }
  return std::countr_zero(each);
}

std::optional<Value> try_parameter(Emitter& e, const ptx::Operand& address, ptx::Type type) {
  constexpr std::array<Handler, 4> kHandlers = {load_parameter<uint8_t>, load_parameter<uint16_t>,
                                                load_parameter<uint32_t>, load_parameter<uint64_t>};
  const ptx::Function& function = e.context.function;
  const ptx::Operand& base = address.parts[0];
  const auto found = std::ranges::find(function.parameters, base.index);
  if (!function.is_kernel || base.kind != ptx::Operand::Kind::variable ||
      found == function.parameters.end()) {
    return {};
  }
  const uint64_t within = static_cast<uint64_t>(address.value) + base.value;
  const uint64_t size_bytes = e.builder.module.variables[base.index].size_bytes;
  if (within >= size_bytes || type.bytes() > std::min<uint64_t>(size_bytes - within, 8)) return {};
  const Value result = e.builder.temporary(type.bytes() == 8 ? Width::wide : Width::word);
  const uint32_t offset = e.builder.module.parameter_offsets(function)[found - function.parameters.begin()];
  e.emit(kHandlers.at(element_index(type.bytes(), 1)), Role::compute, {&result, 1}, {},
         static_cast<uint32_t>(offset + within));
  return result;
}

// For an `ld` or an `st`.
MemoryOperand plain_operand(Emitter& e, const Address& address, coalcheck::Op op) {
  e.ignore({"v2", "v4", "v8"});
  MemoryOperand operand = make_operand(e, address, op, e.type().bytes() * e.instruction.vector_size(),
                                       e.context.machine_accesses[e.index]);
  operand.polls = take_memory_hints(e);
  return operand;
}

void lower_load(Emitter& e) {
  const ptx::Type type = e.type();
  const Address address = e.address(e.operand(1), e.space());
  const size_t count = e.instruction.vector_size() * (type.bits() > 64 ? 2 : 1);
  const std::optional<Value> parameter = count == 1 ? try_parameter(e, e.operand(1), type) : std::nullopt;
  std::vector<Value> values =
      parameter ? std::vector{*parameter}
                : emit_load(e, address.base, plain_operand(e, address, coalcheck::Op::load), count);
  for (Value& value : values) value = type.is_signed() ? e.extend(value, type) : value;
  e.write_all(e.operand(0), values, type.is_signed());
}

void lower_store(Emitter& e) {
  const Address address = e.address(e.operand(0), e.space());
  emit_store(e, address.base, plain_operand(e, address, coalcheck::Op::store),
             e.read_all(e.operand(1), e.type()));
}

// Memory is always up to date here, and there are no caches.
void lower_hint(Emitter& e) {
  while (e.starting_with("")) {
  }
}

constexpr auto kOpcodes = std::to_array<Opcode>({
    {"ld", lower_load},
    {"ldu", lower_load},
    {"st", lower_store},
    {"membar", lower_hint},
    {"fence", lower_hint},
    {"prefetch", lower_hint},
    {"prefetchu", lower_hint},
    {"createpolicy", lower_hint},
    {"applypriority", lower_hint},
    {"discard", lower_hint},
    {"griddepcontrol", lower_hint},
    {"nanosleep", lower_hint},
    {"setmaxnreg", lower_hint},
    {"pmevent", lower_hint},
});

}  // namespace

bool take_memory_hints(Emitter& e) {
  e.ignore(
      {"weak", "cta", "cluster", "gpu", "sys", "nc", "ca", "cg", "cs", "lu", "wb", "wt", "mmio", "release"});
  while (e.starting_with("L1::") || e.starting_with("L2::")) {
  }
  return e.choice({"volatile", "relaxed", "acquire", "acq_rel", "cv"}).has_value();
}

MemoryOperand make_operand(Emitter& e, const Address& address, coalcheck::Op op, uint32_t size_bytes,
                           std::span<const Piece> pieces) {
  if (!std::has_single_bit(size_bytes) || size_bytes > kMaxAccessBytes) {
    throw Unsupported{"its size is unknown"};
  }
  Program& program = e.builder.program;
  MemoryOperand operand{.space = address.space,
                        .op = op,
                        .size_bytes = size_bytes,
                        .offset = address.offset,
                        .address_width = address.base.width,
                        .in_frame = address.in_frame,
                        .first_site = static_cast<uint32_t>(program.sites.size())};
  if (address.space > ptx::StateSpace::shared) return operand;
  operand.site_count = static_cast<uint32_t>(pieces.size());
  for (const Piece& piece : pieces) {
    program.sites.push_back(
        {static_cast<uint32_t>(program.places.size() - 1), op, piece.width_bytes, piece.shift_bytes,
         address.space != ptx::StateSpace::shared && !e.context.uses_library_table[e.index]});
  }
  return operand;
}

MemoryOperand make_operand(Emitter& e, const Address& address, coalcheck::Op op, uint32_t size_bytes) {
  return make_operand(e, address, op, size_bytes, std::array{Piece{0, size_bytes}});
}

MemoryOperand make_matrix_operand(Emitter& e, const Address& address, uint32_t size_bytes) {
  const std::vector<Piece> pieces(e.context.machine_accesses[e.index].size(), {0, size_bytes});
  return make_operand(e, address, coalcheck::Op::load, size_bytes, pieces);
}

uint8_t cells_of(const MemoryOperand& operand) {
  if (operand.space == ptx::StateSpace::generic) return kSharedCells | kLocalCells;
  if (operand.space == ptx::StateSpace::shared) return kSharedCells;
  return operand.space == ptx::StateSpace::local ? kLocalCells : 0;
}

std::vector<Value> emit_load(Emitter& e, Value base, const MemoryOperand& operand, size_t count) {
  constexpr std::array<Handler, 4> kHandlers = {load<uint8_t>, load<uint16_t>, load<uint32_t>,
                                                load<uint64_t>};
  const size_t element = element_index(operand.size_bytes, count);
  std::vector<Value> values = e.temporaries(count, element == 3 ? Width::wide : Width::word);
  emit_memory_op(e, kHandlers.at(element), operand, values, {&base, 1}, operand);
  return values;
}

void emit_store(Emitter& e, Value base, const MemoryOperand& operand, std::span<const Value> values) {
  constexpr std::array<Handler, 4> kHandlers = {store<uint8_t>, store<uint16_t>, store<uint32_t>,
                                                store<uint64_t>};
  const size_t element = element_index(operand.size_bytes, values.size());
  std::vector<Value> ins = {base};
  for (const Value value : values) ins.push_back(e.fit(value, element == 3 ? Width::wide : Width::word));
  emit_memory_op(e, kHandlers.at(element), operand, {}, ins, operand);
}

void note_poll(Warp& warp, const Op& op, const MemoryRequest& request, uint32_t size_bytes, LaneMask active) {
  if (op.tracking != Tracking::steering) return;
  for (const uint32_t lane : EachLane{active}) {
    uint64_t seen = 0;
    std::memcpy(&seen, request.at(lane), std::min<size_t>(size_bytes, sizeof seen));
    warp.polled(seen + request.address(lane) * (lane + 2));
  }
}

std::span<const Opcode> memory_opcodes() { return kOpcodes; }

}  // namespace coalcheck::simulate
