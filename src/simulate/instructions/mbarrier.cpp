#include "simulate/instructions/mbarrier.h"

#include <utility>

#include "simulate/instructions/memory.h"
#include "simulate/instructions/opcodes.h"

namespace coalcheck::simulate {
namespace {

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
void run_barrier_step(Warp& warp, const MicroOp& op, LaneMask active) {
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
  if (const uint32_t lane = *EachLane{active}; step == Step::test_phase && results[lane] != 0) {
    const auto offset = static_cast<uint32_t>(request.at(lane) - warp.block.shared.bytes());
    for (Observer* observer : warp.block.op_observers) observer->passed(warp.index, offset);
  }
  warp.registers.write(op.outs[0], results, active);
}

Value emit_step(Emitter& e, const Address& address, Step step, Value amount) {
  const MemoryOperand operand = make_operand(e, address, Op::atomic, sizeof(Barrier), {});
  const std::array ins = {address.base, e.fit(amount, Width::word)};
  const Value result = e.builder.temporary(Width::word);
  MicroOp& op = emit_memory_op(e, run_barrier_step, operand, {&result, 1}, ins, BarrierStep{operand, step});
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

constexpr auto kMbarrierOpcodes = std::to_array<Opcode>({{"mbarrier", lower_mbarrier}});

}  // namespace

void emit_arrival(Emitter& e, const Address& barrier) { emit_step(e, barrier, Step::arrive, e.word(1)); }

void emit_completion(Emitter& e, ptx::StateSpace space, uint32_t size_bytes) {
  if (!e.has("async")) return;
  e.has(kCompletesBytes);
  if (e.operand_count() < 3) return;
  emit_step(e, e.address(e.operand(2), space), Step::complete_bytes, e.word(size_bytes));
}

void complete_bytes(const Requester& by, uint64_t barrier_address, uint32_t size_bytes) {
  const Extent extent(by, Op::atomic, barrier_address, sizeof(Barrier), sizeof(Barrier));
  if (const std::span<std::byte> bytes = extent.shared_bytes(); !bytes.empty()) {
    advance(*reinterpret_cast<Barrier*>(bytes.data()), Step::complete_bytes, size_bytes);
  }
}

std::span<const Opcode> mbarrier_opcodes() { return kMbarrierOpcodes; }

}  // namespace coalcheck::simulate
