#include <algorithm>
#include <atomic>
#include <mutex>
#include <utility>

#include "simulate/instructions/mbarrier.h"
#include "simulate/instructions/memory.h"
#include "simulate/instructions/opcodes.h"
#include "simulate/instructions/updates.h"
#include "simulate/ptxas/atomics.h"

namespace coalcheck::simulate {
namespace {

struct Atomic {
  MemoryOperand operand;
  Update update;
  ptx::Type type;
};

void follow_taint(Warp& warp, const MicroOp& op, MemoryRequest& request, LaneMask active) {
  const MemoryOperand& operand = op.detail<Atomic>().operand;
  Registers& registers = warp.registers;
  // A counter that all lanes update is taken to start at zero, not to be missing data.
  Taint taint = request.taint(0, operand.size_bytes);
  taint.sources &= ~request.counter_source();
  if (taint.sources == 0) taint = {};
  Taint stored = taint;
  for (size_t n = 1; n < op.ins.size(); ++n) stored = stored | registers.taint(op.ins[n]).within(active);
  request.mark(0, operand.size_bytes, stored);
  for (const Slot out : op.outs) {
    registers.taint(out).assign(active, (std::popcount(active) > 1 ? stored : taint).varied());
  }
}

// Of a float's bits. An addition in global memory takes subnormal numbers for zero, and keeps their sign.
uint64_t flushed(uint64_t bits) { return (bits & 0x7f80'0000) == 0 ? bits & 0x8000'0000 : bits; }

// Inputs: the address, a value for each element, and for a compare-and-swap the replacement.
template <class Element>
void run_atomic(Warp& warp, const MicroOp& op, LaneMask active) {
  const auto& [operand, update, type] = op.detail<Atomic>();
  Registers& registers = warp.registers;
  const auto lanes_of = [&](Slot slot) { return registers.lanes<InRegister<Element>>(slot).data(); };
  MemoryRequest request(warp, op, operand, op.ins[0], active);
  std::unique_lock lock(global_atomics, std::defer_lock);
  if (operand.space != ptx::StateSpace::shared && !warp.block.ordered) lock.lock();
  note_poll(warp, op, request, operand.size_bytes, active);
  const auto* replacements = lanes_of(op.ins.back());
  LaneMask changed = 0;
  for (uint32_t n = 0; n < op.outs.size(); ++n) {
    const auto* values = lanes_of(op.ins[n + 1]);
    auto* olds = lanes_of(op.outs[n]);
    for (const uint32_t lane : EachLane{active}) {
      Element& stored = reinterpret_cast<Element*>(request.at(lane))[n];
      const bool flushes = type == ptx::kF32 && region_of(request.address(lane)) != kSharedWindow;
      const auto next = [&](Element old) -> Element {
        return flushes ? flushed(updated(update, type, flushed(old), flushed(values[lane])))
                       : updated(update, type, old, values[lane], replacements[lane]);
      };
      Element old = stored;
      Element fresh = next(old);
      if (request.reaches_host()) {
        while (!std::atomic_ref(stored).compare_exchange_weak(old, fresh)) fresh = next(old);
      } else {
        stored = fresh;
      }
      olds[lane] = old;
      changed |= old != fresh ? 1U << lane : 0;
    }
  }
  for (Observer* observer : warp.block.op_observers) observer->updated(changed);
  if (warp.tracks(op)) follow_taint(warp, op, request, active);
}

// Inputs: the address, the halves of the value, and for a compare-and-swap those of the replacement.
void run_wide_swap(Warp& warp, const MicroOp& op, LaneMask active) {
  using Halves = std::array<uint64_t, 2>;
  const auto& [operand, update, type] = op.detail<Atomic>();
  Registers& registers = warp.registers;
  const auto input = [&](size_t n, uint32_t lane) {
    return Halves{registers.lanes<uint64_t>(op.ins[n])[lane], registers.lanes<uint64_t>(op.ins[n + 1])[lane]};
  };
  MemoryRequest request(warp, op, operand, op.ins[0], active);
  const std::lock_guard lock(global_atomics);
  note_poll(warp, op, request, operand.size_bytes, active);
  for (const uint32_t lane : EachLane{active}) {
    auto& stored = *reinterpret_cast<Halves*>(request.at(lane));
    const Halves old = stored;
    if (update == Update::exchange || old == input(1, lane)) stored = input(op.ins.size() - 2, lane);
    for (size_t half = 0; half < old.size(); ++half) {
      registers.lanes<uint64_t>(op.outs[half])[lane] = old[half];
    }
  }
  if (warp.tracks(op)) follow_taint(warp, op, request, active);
}

void lower_atomic(Emitter& e) {
  const bool returns = e.instruction.opcode == "atom";
  const size_t first_value = returns ? 2 : 1;
  const ptx::Type type = e.type();
  const Update update = take_update(e);
  const bool has_halves = type.bits() > 64;
  if (type.bits() < 16 || (has_halves && update < Update::exchange)) {
    throw Unsupported{"no atomic has this size"};
  }
  e.ignore({"noftz", "v2", "v4", "v8"});
  take_memory_hints(e);
  const Address address = e.address(e.operand(first_value - 1), e.space());
  std::vector<Value> ins = e.read_all(e.operand(first_value), type);
  const std::vector<Value> outs = e.temporaries(ins.size(), width_of(type));
  ins.insert(ins.begin(), address.base);
  if (update == Update::compare) {
    const std::vector<Value> replacement = has_halves ? e.read_all(e.operand(first_value + 1), type)
                                                      : std::vector{e.read(first_value + 1, type)};
    ins.insert(ins.end(), replacement.begin(), replacement.end());
  }
  if (has_halves && (outs.size() != 2 || ins.size() != (update == Update::compare ? 5 : 3))) {
    throw Unsupported{"its operands don't fit its type"};
  }
  MemoryOperand operand =
      make_operand(e, address, Op::atomic, has_halves ? type.bytes() : type.bytes() * outs.size());
  operand.polls = true;
  if (operand.site_count != 0) {
    e.builder.program.sites.back().combines_lanes =
        combines_lanes(e.instruction, type, e.context.used, e.context.varying);
  }
  constexpr std::array kHandlers = {run_atomic<uint16_t>, run_atomic<uint32_t>, run_atomic<uint64_t>,
                                    run_wide_swap};
  emit_memory_op(e, kHandlers.at(std::countr_zero(type.bytes() / 2)), operand, outs, ins,
                 Atomic{operand, update, type});
  if (returns) e.write_all(e.operand(0), outs);
  if (!returns) emit_completion(e, address.space, operand.size_bytes);
}

constexpr auto kAtomicOpcodes = std::to_array<Opcode>({{"atom", lower_atomic}, {"red", lower_atomic}});

}  // namespace

std::span<const Opcode> atomic_opcodes() { return kAtomicOpcodes; }

}  // namespace coalcheck::simulate
