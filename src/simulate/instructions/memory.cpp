#include "simulate/instructions/memory.h"

#include "simulate/instructions/mbarrier.h"
#include "simulate/instructions/opcodes.h"

namespace coalcheck::simulate {
namespace {

// A kernel's parameter, at an offset that was checked when it was lowered.
template <class Element>
void load_parameter(Warp& warp, const MicroOp& op, LaneMask active) {
  Element value{};
  std::memcpy(&value, &warp.block.memory.parameters()[op.detail<uint32_t>()], sizeof value);
  if (active == kAllLanes) return warp.registers.lanes<InRegister<Element>>(op.first_out).fill(value);
  auto& values = warp.registers.spare<InRegister<Element>>();
  values.fill(value);
  warp.registers.write(op.first_out, values, active);
}

// Of each of `count` equal parts: 1, 2, 4 or 8.
uint32_t element_bytes(uint32_t size_bytes, size_t count) {
  const size_t each = count == 0 ? 0 : size_bytes / count;
  if (!std::has_single_bit(each) || each > 8 || each * count != size_bytes) {
    throw Unsupported{"its operands don't fit its type"};
  }
  return static_cast<uint32_t>(each);
}

std::optional<Value> try_parameter(Emitter& e, const ptx::Operand& address, ptx::Type type) {
  constexpr std::array kHandlers = {vectorized<load_parameter<uint8_t>>, vectorized<load_parameter<uint16_t>>,
                                    vectorized<load_parameter<uint32_t>>,
                                    vectorized<load_parameter<uint64_t>>};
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
  e.emit(kHandlers.at(std::countr_zero(element_bytes(type.bytes(), 1)))(), Role::compute, {&result, 1}, {},
         static_cast<uint32_t>(offset + within))
      .arithmetic = Arithmetic::parameter;
  return result;
}

void emit_move(Emitter& e, const MemoryOperand& operand, uint32_t each_bytes, std::span<const Value> outs,
               std::span<const Value> ins) {
  const Mover mover = mover_for(operand, each_bytes);
  add_route(e, emit_memory_op(e, mover.run, operand, outs, ins, operand), mover, operand);
}

// For an `ld` or an `st`.
MemoryOperand plain_operand(Emitter& e, const Address& address, Op op) {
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
  std::vector<Value> values = parameter
                                  ? std::vector{*parameter}
                                  : emit_load(e, address.base, plain_operand(e, address, Op::load), count);
  for (Value& value : values) value = type.is_signed() ? e.extend(value, type) : value;
  e.write_all(e.operand(0), values, type.is_signed());
}

void lower_store(Emitter& e) {
  const Address address = e.address(e.operand(0), e.space());
  const MemoryOperand operand = plain_operand(e, address, Op::store);
  emit_store(e, address.base, operand, e.read_all(e.operand(1), e.type()));
  emit_completion(e, address.space, operand.size_bytes);
}

// Memory is always up to date here, and there are no caches.
void lower_hint(Emitter& e) {
  while (e.starting_with("")) {
  }
}

constexpr auto kMemoryOpcodes = std::to_array<Opcode>({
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

// printf takes its arguments in local memory, which is no array of the user's.
bool stores_argument_of_printf(const Emitter& e) {
  if (e.instruction.opcode != "st" || !e.instruction.has("local")) return false;
  const ptx::Module& module = e.builder.module;
  const auto line_of = [&](const ptx::Instruction& each) {
    return each.location ? module.locations[*each.location].line : 0;
  };
  for (const ptx::Instruction& later : std::span(e.context.function.body).subspan(e.index)) {
    if (later.opcode == "bra") break;
    if (later.opcode != "call") continue;
    return line_of(later) == line_of(e.instruction) &&
           std::ranges::any_of(later.operands, [&](const ptx::Operand& operand) {
             return operand.kind == ptx::Operand::Kind::function &&
                    module.functions[operand.index].name == "vprintf";
           });
  }
  return false;
}

}  // namespace

bool take_memory_hints(Emitter& e) {
  e.ignore(
      {"weak", "cta", "cluster", "gpu", "sys", "nc", "ca", "cg", "cs", "lu", "wb", "wt", "mmio", "release"});
  while (e.starting_with("L1::") || e.starting_with("L2::")) {
  }
  return e.choice({"volatile", "relaxed", "acquire", "acq_rel", "cv"}).has_value();
}

MemoryOperand make_operand(Emitter& e, const Address& address, Op op, uint32_t size_bytes,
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
                        .in_frame = address.in_frame || stores_argument_of_printf(e),
                        .first_site = static_cast<uint32_t>(program.sites.size())};
  if (address.space == ptx::StateSpace::parameter || operand.in_frame) return operand;
  operand.site_count = static_cast<uint32_t>(pieces.size());
  const bool may_be_global = address.space <= ptx::StateSpace::global;
  for (const Piece& piece : pieces) {
    program.sites.push_back({.place = static_cast<uint32_t>(program.places.size() - 1),
                             .callers = e.builder.callers(),
                             .op = op,
                             .width_bytes = piece.width_bytes,
                             .shift_bytes = piece.shift_bytes,
                             .asynchronous = e.instruction.opcode == "cp",
                             .listed_if_unreached = may_be_global && !e.context.uses_library_table[e.index]});
  }
  return operand;
}

MemoryOperand make_operand(Emitter& e, const Address& address, Op op, uint32_t size_bytes) {
  return make_operand(e, address, op, size_bytes, std::array{Piece{0, size_bytes}});
}

MemoryOperand make_matrix_operand(Emitter& e, const Address& address, uint32_t size_bytes) {
  const std::vector<Piece> pieces(e.context.machine_accesses[e.index].size(), {0, size_bytes});
  return make_operand(e, address, Op::load, size_bytes, pieces);
}

uint8_t cells_of(const MemoryOperand& operand) {
  if (operand.space == ptx::StateSpace::generic) return kSharedCells | kLocalCells | kGlobalCells;
  if (operand.space == ptx::StateSpace::global) return kGlobalCells;
  if (operand.space == ptx::StateSpace::shared) return kSharedCells;
  return operand.space == ptx::StateSpace::local ? kLocalCells : 0;
}

void add_route(Emitter& e, MicroOp& op, const Mover& mover, const MemoryOperand& operand) {
  if (mover.detour == nullptr) return;
  op.route = static_cast<uint32_t>(e.builder.program.routes.size());
  e.builder.program.routes.push_back({mover.detour, mover.general, mover.scattered, operand.size_bytes});
}

std::vector<Value> emit_load(Emitter& e, Value base, const MemoryOperand& operand, size_t count) {
  const uint32_t each_bytes = element_bytes(operand.size_bytes, count);
  std::vector<Value> values = e.temporaries(count, each_bytes == 8 ? Width::wide : Width::word);
  emit_move(e, operand, each_bytes, values, {&base, 1});
  return values;
}

void emit_store(Emitter& e, Value base, const MemoryOperand& operand, std::span<const Value> values) {
  const uint32_t each_bytes = element_bytes(operand.size_bytes, values.size());
  std::vector<Value> ins = {base};
  for (const Value value : values) ins.push_back(e.fit(value, each_bytes == 8 ? Width::wide : Width::word));
  emit_move(e, operand, each_bytes, {}, ins);
}

std::span<const Opcode> memory_opcodes() { return kMemoryOpcodes; }

}  // namespace coalcheck::simulate
