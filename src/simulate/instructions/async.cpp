// Asynchronous copies, which complete at once here, and the barriers in shared memory that wait for them.
#include "simulate/instructions/memory.h"
#include "simulate/instructions/opcodes.h"

namespace coalcheck::simulate {
namespace {

constexpr uint32_t kBulkUnitBytes = 16;
constexpr Unjudged kBulkCopy = {"bulk copy (TMA)", "The copy engine moves it, not the lanes of a warp."};

struct Copy {
  MemoryOperand to;
  MemoryOperand from;
  bool bypasses_l1;
};

// Inputs: the two addresses, and how many bytes to read. Zeros fill the rest.
void copy_lanes(Warp& warp, const Op& op, const Copy& copy, LaneMask active) {
  const Lanes<uint32_t>& wanted = warp.registers.lanes<uint32_t>(op.ins[2]);
  LaneMask reading = 0;
  for (const uint32_t lane : EachLane{active}) reading |= wanted[lane] != 0 ? 1U << lane : 0;
  MemoryRequest source(warp, op, copy.from, op.ins[1], reading);
  if (reading == 0 && copy.from.site_count != 0) source.count_empty(*EachLane{active});
  MemoryRequest target(warp, op, copy.to, op.ins[0], active);
  if (copy.bypasses_l1) source.count_as_bypassing(target);
  for (const uint32_t lane : EachLane{active}) {
    const uint32_t length = std::min(wanted[lane], copy.to.size_bytes);
    std::memmove(target.at(lane), source.at(lane), length);
    std::memset(target.at(lane) + length, 0, copy.to.size_bytes - length);
  }
  if (warp.tracks(op)) target.mark(0, copy.to.size_bytes, source.taint(0, copy.to.size_bytes));
}

void run_copy(Warp& warp, const Op& op, LaneMask active) { copy_lanes(warp, op, op.detail<Copy>(), active); }

void run_bulk_copy(Warp& warp, const Op& op, LaneMask active) {
  warp.block.findings.unjudged[op.place] = &kBulkCopy;
  for (const uint32_t lane : EachLane{active}) {
    Copy copy = op.detail<Copy>();
    const uint32_t units = warp.registers.lanes<uint32_t>(op.ins[2])[lane] / kBulkUnitBytes;
    for (uint32_t unit = 0; unit < units; ++unit) {
      copy_lanes(warp, op, copy, 1U << lane);
      copy.to.offset += kBulkUnitBytes;
      copy.from.offset += kBulkUnitBytes;
    }
  }
}

// The 64 bits of an mbarrier, whose layout is the implementation's own.
struct Barrier {
  uint64_t phase : 1;
  uint64_t expected : 20;
  uint64_t pending : 21;
  uint64_t bytes_due : 22;
};

enum class Step { init, arrive, arrive_and_drop, expect_bytes, complete_bytes, test_phase };

struct BarrierStep {
  MemoryOperand operand;
  Step step;
};

void advance(Barrier& barrier, Step step, uint32_t amount) {
  if (step == Step::init) barrier = {0, amount & 0xfffff, amount & 0xfffff, 0};
  if (step == Step::arrive_and_drop) barrier.expected -= amount;
  if (step == Step::arrive || step == Step::arrive_and_drop) barrier.pending -= amount;
  if (step == Step::expect_bytes) barrier.bytes_due += amount;
  if (step == Step::complete_bytes) barrier.bytes_due -= amount;
  if (barrier.pending == 0 && barrier.bytes_due == 0) {
    barrier = {barrier.phase ^ 1U, barrier.expected, barrier.expected, 0};
  }
}

// Gives the phase before the step, or for a test, whether the phase in its input is over.
void run_barrier_step(Warp& warp, const Op& op, LaneMask active) {
  const auto& [operand, step] = op.detail<BarrierStep>();
  const MemoryRequest request(warp, op, operand, op.ins[0], active);
  if (step == Step::test_phase) note_poll(warp, op, request, sizeof(Barrier), active);
  Lanes<uint32_t> results{};
  for (const uint32_t lane : EachLane{active}) {
    Barrier& barrier = *reinterpret_cast<Barrier*>(request.at(lane));
    const uint32_t amount = warp.registers.lanes<uint32_t>(op.ins[1])[lane];
    results[lane] = step == Step::test_phase ? (barrier.phase ^ amount) & 1 : barrier.phase;
    if (step != Step::test_phase) advance(barrier, step, amount);
  }
  warp.registers.write(op.outs[0], results, active);
}

Value emit_step(Emitter& e, const Address& address, Step step, Value amount) {
  const MemoryOperand operand = make_operand(e, address, coalcheck::Op::atomic, sizeof(Barrier), {});
  const std::array ins = {address.base, e.fit(amount, Width::word)};
  const Value result = e.builder.temporary(Width::word);
  Op& op = emit_memory_op(e, run_barrier_step, operand, {&result, 1}, ins, BarrierStep{operand, step});
  op.reads_cells = op.writes_cells = 0;  // Its state is never data.
  return result;
}

void lower_mbarrier(Emitter& e) {
  take_memory_hints(e);
  e.ignore({"b64", "parity", "noComplete"});
  const ptx::StateSpace space = e.space();
  if (e.has("inval")) return;
  const auto simple = e.instruction.has("arrive") || e.instruction.has("arrive_drop")
                          ? std::nullopt
                          : e.choice({"init", "expect_tx", "complete_tx"});
  if (simple) {
    constexpr std::array kSteps = {Step::init, Step::expect_bytes, Step::complete_bytes};
    emit_step(e, e.address(e.operand(0), space), kSteps.at(*simple), e.read(1, ptx::kU32));
    return;
  }
  constexpr std::array kSteps = {Step::arrive, Step::arrive_and_drop, Step::test_phase, Step::test_phase};
  const Step step = kSteps.at(e.required_choice({"arrive", "arrive_drop", "test_wait", "try_wait"}));
  const Address address = e.address(e.operand(1), space);
  Value amount = e.operand_count() > 2 ? e.read(2, ptx::kU32) : e.word(1);
  if (e.has("expect_tx")) emit_step(e, address, Step::expect_bytes, std::exchange(amount, e.word(1)));
  e.write(0, emit_step(e, address, step, amount));
}

void emit_copy(Emitter& e, Handler run, uint32_t size_bytes, Value wanted_bytes) {
  const Address to = e.address(e.operand(0), e.space());
  const Address from = e.address(e.operand(1), e.space());
  const std::vector<Piece> counted(run == run_copy ? 1 : 0, {0, size_bytes});
  const Copy copy{make_operand(e, to, coalcheck::Op::store, size_bytes, {}),
                  make_operand(e, from, coalcheck::Op::load, size_bytes, counted), e.instruction.has("cg")};
  Op& op = emit_memory_op(e, run, copy.to, {}, std::array{to.base, from.base, wanted_bytes}, copy);
  op.addresses = 3;
  op.reads_cells = cells_of(copy.from);
}

uint32_t unless_ignored(uint32_t size_bytes, bool ignored) { return ignored ? 0 : size_bytes; }

void lower_bulk_copy(Emitter& e) {
  if (e.has("tensor")) throw Unsupported{"it needs a tensor map, which only host code can make"};
  if (e.has("prefetch")) return e.ignore({"L2", "global"});
  e.has("bulk_group");
  const Value size_bytes = e.read(2, ptx::kU32);
  emit_copy(e, run_bulk_copy, kBulkUnitBytes, size_bytes);
  if (e.has("mbarrier::complete_tx::bytes")) {
    emit_step(e, e.address(e.operand(3), ptx::StateSpace::shared), Step::complete_bytes, size_bytes);
  }
}

void lower_copy(Emitter& e) {
  e.required_choice({"async"});
  take_memory_hints(e);
  const bool bulk = e.has("bulk");
  if (e.choice({"commit_group", "wait_group", "wait_all"})) return e.ignore({"read"});
  if (bulk) return lower_bulk_copy(e);
  if (e.has("mbarrier")) {
    e.ignore({"arrive", "b64"});
    const Address address = e.address(e.operand(0), e.space());
    if (e.has("noinc")) emit_step(e, address, Step::arrive, e.word(1));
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
  emit_copy(e, run_copy, size_bytes, wanted_bytes);
}

constexpr auto kOpcodes = std::to_array<Opcode>({{"cp", lower_copy}, {"mbarrier", lower_mbarrier}});

}  // namespace

std::span<const Opcode> async_opcodes() { return kOpcodes; }

}  // namespace coalcheck::simulate
