#include <algorithm>
#include <atomic>
#include <mutex>
#include <utility>

#include "simulate/instructions/mbarrier.h"
#include "simulate/instructions/memory.h"
#include "simulate/instructions/opcodes.h"
#include "simulate/instructions/updates.h"
#include "simulate/machine/plain_request.h"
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

// Holds nothing if no other thread can be updating the same memory.
std::unique_lock<std::mutex> lock_for(const Block& block, bool is_shared) {
  if (is_shared || block.ordered || block.options.workers <= 1) return {};
  return std::unique_lock(global_atomics);
}

// Inputs: the address, a value for each element, and for a compare-and-swap the replacement.
template <class Element>
void run_atomic(Warp& warp, const MicroOp& op, LaneMask active) {
  const auto& [operand, update, type] = op.detail<Atomic>();
  Registers& registers = warp.registers;
  const auto lanes_of = [&](Slot slot) { return registers.lanes<InRegister<Element>>(slot).data(); };
  MemoryRequest request(warp, op, operand, op.ins[0], active);
  const std::unique_lock lock = lock_for(warp.block, operand.space == ptx::StateSpace::shared);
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

// The fast path for an atomic addition of one number, the commonest atomic by far.
template <class T>
class PlainAddition {
 public:
  static Mover mover() { return {vectorized<run>(), detour, run_atomic<InRegister<T>>}; }

  void operator()(const LaneLayout& layout, Contiguous memory) const {
    const bool is_shared = warp_.routes[op_.route].region == nullptr;
    const std::unique_lock lock = lock_for(warp_.block, is_shared);
    const Lanes<T>& values = warp_.registers.lanes<T>(op_.first_ins[1]);
    const auto at = [&](uint32_t lane) -> T& {
      return *reinterpret_cast<T*>(memory.at(layout.distances[lane]));
    };
    alignas(64) Lanes<T> olds{};
    if (layout.span_bytes == sizeof(T) && active_ == kAllLanes) {
      T sum = at(0);
      for (uint32_t lane = 0; lane < kWarpSize; ++lane) olds[lane] = std::exchange(sum, sum + values[lane]);
      at(0) = sum;
    } else {
      for (const uint32_t lane : EachLane{active_}) {
        olds[lane] = std::exchange(at(lane), at(lane) + values[lane]);
      }
    }
    if constexpr (std::is_same_v<T, float>) {
      const LaneMask tiny = lanes_where([&](uint32_t lane) {
        return (is_subnormal(olds[lane]) | is_subnormal(values[lane]) |
                is_subnormal(olds[lane] + values[lane])) != 0;
      });
      // Subnormal numbers are rare, so the additions are undone and made again if they met one.
      if (!is_shared && (tiny & active_) != 0) {
        for (uint32_t lane = kWarpSize; lane-- > 0;) {
          if ((active_ >> lane & 1) != 0) at(lane) = olds[lane];
        }
        for (const uint32_t lane : EachLane{active_}) {
          olds[lane] = std::exchange(at(lane), flush(flush(at(lane)) + flush(values[lane])));
        }
      }
    }
    warp_.registers.write(op_.first_out, olds, active_);
  }

 private:
  PlainAddition(Warp& warp, const MicroOp& op, LaneMask active) : warp_(warp), op_(op), active_(active) {}

  static uint32_t is_subnormal(float value) {
    return (std::bit_cast<uint32_t>(value) << 1) - 1 < 0x00ff'ffff ? 1 : 0;
  }
  static float flush(float value) {
    return std::bit_cast<float>(static_cast<uint32_t>(flushed(std::bit_cast<uint32_t>(value))));
  }

  static void run(Warp& warp, const MicroOp& op, LaneMask active) {
    repeat_plain_request<Op::atomic>(warp, op, active, PlainAddition(warp, op, active));
  }

  // A route is never cached for an op that may poll, or whose updates are observed.
  static void detour(Warp& warp, const MicroOp& op, LaneMask active) {
    Route& route = warp.routes[op.route];
    if (op.tracking != Tracking::steering && warp.block.op_observers.empty() &&
        find_route(warp, op, active) && route.contiguous(route.start(), Op::atomic) != nullptr) {
      return op.run(warp, op, active);
    }
    update_address(warp, op, active);
    route.plan.general(warp, op, active);
  }

  Warp& warp_;
  const MicroOp& op_;
  LaneMask active_;
};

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

Mover atomic_mover(Update update, ptx::Type type, size_t count) {
  if (update == Update::add && count == 1) {
    if (type == ptx::kF32) return PlainAddition<float>::mover();
    if (type == ptx::kF64) return PlainAddition<double>::mover();
    if (type == ptx::kU32 || type == ptx::kS32) return PlainAddition<uint32_t>::mover();
    if (type == ptx::kU64) return PlainAddition<uint64_t>::mover();
  }
  constexpr std::array kHandlers = {run_atomic<uint16_t>, run_atomic<uint32_t>, run_atomic<uint64_t>,
                                    run_wide_swap};
  return {kHandlers.at(std::countr_zero(type.bytes() / 2))};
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
  const Mover mover = atomic_mover(update, type, outs.size());
  add_route(e, emit_memory_op(e, mover.run, operand, outs, ins, Atomic{operand, update, type}), mover,
            operand);
  if (returns) e.write_all(e.operand(0), outs);
  if (!returns) emit_completion(e, address.space, operand.size_bytes);
}

constexpr auto kAtomicOpcodes = std::to_array<Opcode>({{"atom", lower_atomic}, {"red", lower_atomic}});

}  // namespace

std::span<const Opcode> atomic_opcodes() { return kAtomicOpcodes; }

}  // namespace coalcheck::simulate
