// Asynchronous copies, which complete at once here.
#include "simulate/instructions/bulk.h"
#include "simulate/instructions/mbarrier.h"
#include "simulate/instructions/memory.h"
#include "simulate/instructions/opcodes.h"

namespace coalcheck::simulate {
namespace {

struct Copy {
  MemoryOperand to;
  MemoryOperand from;
  bool bypasses_l1;
};

// Inputs: the two addresses, and how many bytes to read. Zeros fill the rest.
void run_copy(Warp& warp, const MicroOp& op, LaneMask active) {
  const Copy& copy = op.detail<Copy>();
  const Lanes<uint32_t>& wanted = warp.registers.lanes<uint32_t>(op.ins[2]);
  LaneMask reading = 0;
  for (const uint32_t lane : EachLane{active}) reading |= wanted[lane] != 0 ? 1U << lane : 0;
  MemoryRequest target(warp, op, copy.to, op.ins[0], active);
  MemoryRequest source(warp, op, copy.from, op.ins[1], reading, false,
                       {&wanted, copy.bypasses_l1 ? &target : nullptr});
  if (reading == 0) source.announce_empty(*EachLane{active});
  for (const uint32_t lane : EachLane{active}) {
    const uint32_t length = std::min(wanted[lane], copy.to.size_bytes);
    std::memmove(target.at(lane), source.at(lane), length);
    std::memset(target.at(lane) + length, 0, copy.to.size_bytes - length);
  }
  if (warp.tracks(op)) target.mark(0, copy.to.size_bytes, source.taint(0, copy.to.size_bytes));
}

void emit_copy(Emitter& e, uint32_t size_bytes, Value wanted_bytes) {
  const Address to = e.address(e.operand(0), e.space());
  const Address from = e.address(e.operand(1), e.space());
  const Copy copy{make_operand(e, to, Op::store, size_bytes), make_operand(e, from, Op::load, size_bytes),
                  e.instruction.has("cg")};
  MicroOp& op = emit_memory_op(e, run_copy, copy.to, {}, std::array{to.base, from.base, wanted_bytes}, copy);
  op.addresses = 3;
  op.reads_cells = cells_of(copy.from);
}

uint32_t unless_ignored(uint32_t size_bytes, bool ignored) { return ignored ? 0 : size_bytes; }

void lower_copy(Emitter& e) {
  e.required_choice({"async"});
  take_memory_hints(e);
  const bool bulk = e.has("bulk");
  if (e.choice({"commit_group", "wait_group", "wait_all"})) return e.ignore({"read"});
  if (bulk && e.has("prefetch")) {
    while (e.starting_with("")) {
    }
    return;
  }
  if (bulk) return e.has("tensor") ? lower_tensor_copy(e) : lower_bulk_copy(e);
  if (e.has("mbarrier")) {
    e.ignore({"arrive", "b64"});
    const Address address = e.address(e.operand(0), e.space());
    if (e.has("noinc")) emit_arrival(e, address);
    return;
  }
  const auto size_bytes = static_cast<uint32_t>(e.operand(2).value);
  Value wanted_bytes = e.word(size_bytes);
  if (e.operand_count() > (e.instruction.has("L2::cache_hint") ? 4 : 3)) {
    const ptx::Operand& limit = e.operand(3);
    const bool is_flag =
        limit.kind == ptx::Operand::Kind::reg && e.context.registers[limit.index].width == Width::predicate;
    wanted_bytes = is_flag ? e.compute<unless_ignored>(wanted_bytes, e.read(limit, ptx::kPredicate))
                           : e.read(limit, ptx::kU32);
  }
  emit_copy(e, size_bytes, wanted_bytes);
}

constexpr auto kAsyncOpcodes = std::to_array<Opcode>({{"cp", lower_copy}});

}  // namespace

std::span<const Opcode> async_opcodes() { return kAsyncOpcodes; }

}  // namespace coalcheck::simulate
