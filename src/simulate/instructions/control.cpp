// Branches, barriers and the end of a thread.
#include "simulate/host.h"
#include "simulate/instructions/opcodes.h"
#include "simulate/machine/block.h"
#include "simulate/ptxas/flow.h"

namespace coalcheck::simulate {
namespace {

// Sends some of the current path's lanes elsewhere.
void jump(Warp& warp, const MicroOp& op, LaneMask lanes, uint32_t target) {
  Path& path = warp.paths.current;
  if (lanes == path.lanes) {
    const bool backwards = target < path.pc;
    path.pc = target;
    if (backwards) warp.looped();
    return;
  }
  for (const uint32_t join : op.rejoins) warp.paths.rejoin_at(join);
  warp.paths.park({target, lanes, path.join});
}

void branch(Warp& warp, const MicroOp& op, LaneMask active) { jump(warp, op, active, op.targets[0]); }

void branch_by_index(Warp& warp, const MicroOp& op, LaneMask active) {
  warp.steer(op, warp.registers.taint(op.ins[0]).within(active));
  const Lanes<uint32_t>& indices = warp.registers.lanes<uint32_t>(op.ins[0]);
  while (active != 0) {
    const uint32_t first = *EachLane{active};
    if (indices[first] >= op.targets.size()) warp.fault(op, first, "branches past the end of a jump table");
    LaneMask alike = 0;
    for (const uint32_t lane : EachLane{active}) alike |= indices[lane] == indices[first] ? 1U << lane : 0;
    jump(warp, op, alike, op.targets[indices[first]]);
    active &= ~alike;
  }
}

void lower_branch(Emitter& e) {
  e.ignore({"uni", "idx"});
  std::vector<uint32_t> targets = branch_targets(e.instruction);
  if (targets.empty()) throw Unsupported{"it names no label"};
  MicroOp& op = e.instruction.opcode == "bra"
                    ? e.emit(branch, Role::control)
                    : e.emit(branch_by_index, Role::control, {}, std::array{e.read(0, ptx::kU32)});
  op.targets = std::move(targets);
  op.rejoins = e.context.joins[e.index];
}

void exit_thread(Warp& warp, const MicroOp&, LaneMask active) { warp.paths.current.lanes &= ~active; }

void trap(Warp& warp, const MicroOp& op, LaneMask active) {
  throw Trap(warp.error(op, *EachLane{active}, "traps", ExitCode::bad_input));
}

// A barrier's inputs are its number, its thread count and each lane's vote.
uint32_t barrier_number(Warp& warp, const MicroOp& op, LaneMask active) {
  return warp.registers.lanes<uint32_t>(op.ins[0])[*EachLane{active}] % kBarriers;
}

void wait_at_barrier(Warp& warp, const MicroOp& op, LaneMask active) {
  const uint32_t number = barrier_number(warp, op, active);
  BarrierVotes& votes = warp.block.votes(number);
  votes.threads += std::popcount(active);
  votes.in_favour += std::popcount(warp.registers.predicate(op.ins[2]) & active);
  warp.paths.park(active, Path::State::at_barrier, number);
}

void arrive_at_barrier(Warp& warp, const MicroOp& op, LaneMask active) {
  warp.block.arrive(warp, op, active, barrier_number(warp, op, active), false);
}

void do_nothing(Warp&, const MicroOp&, LaneMask) {}

enum Reduction : size_t { kCount, kAnd, kOr };

template <Reduction Mode>
void give_votes(Warp& warp, const MicroOp& op, LaneMask lanes) {
  const BarrierVotes votes = warp.block.votes(barrier_number(warp, op, lanes));
  Lanes<uint32_t> results;
  results.fill(Mode == kCount
                   ? votes.in_favour
                   : uint32_t{Mode == kAnd ? votes.in_favour == votes.threads : votes.in_favour != 0});
  warp.registers.write(op.outs[0], results, lanes);
}

void lower_reducing_barrier(Emitter& e) {
  constexpr std::array<Handler, 3> kFinishes = {give_votes<kCount>, give_votes<kAnd>, give_votes<kOr>};
  const Handler finish = kFinishes.at(e.required_choice({"popc", "and", "or"}));
  e.type();
  const std::array ins = {e.read(1, ptx::kU32), e.operand_count() > 3 ? e.read(2, ptx::kU32) : e.word(0),
                          e.read(e.operand_count() - 1, ptx::kPredicate)};
  const Value result = e.builder.temporary(Width::word);
  e.emit(wait_at_barrier, Role::exchange, {&result, 1}, ins, AfterBarrier{finish});
  e.write(0, result);
}

// The lanes may come by several paths, of which one counts for the warp.
void arrive_in_cluster(Warp& warp, const MicroOp&, LaneMask lanes) {
  if (*EachLane{lanes} == *EachLane{warp.members()}) ++warp.cluster_arrivals;
}

void wait_for_cluster(Warp& warp, const MicroOp&, LaneMask active) {
  warp.paths.park(active, Path::State::at_barrier, kClusterBarrier);
}

void lower_cluster_barrier(Emitter& e) {
  e.ignore({"release", "acquire", "relaxed"});
  if (e.required_choice({"arrive", "wait"}) == 0) {
    e.emit(Warp::gather, Role::control, {}, std::array{e.word(kAllLanes)}, Collective{arrive_in_cluster});
  } else {
    e.emit(wait_for_cluster, Role::control);
  }
}

void lower_barrier(Emitter& e) {
  e.ignore({"cta", "aligned"});
  if (e.has("cluster")) return lower_cluster_barrier(e);
  if (e.has("warp")) {
    e.required_choice({"sync"});
    e.emit(Warp::gather, Role::control, {}, std::array{e.read(0, ptx::kU32)}, Collective{do_nothing});
    return;
  }
  if (e.has("red")) return lower_reducing_barrier(e);
  const Handler run = e.required_choice({"sync", "arrive"}) == 0 ? wait_at_barrier : arrive_at_barrier;
  const std::array ins = {e.read(0, ptx::kU32), e.operand_count() > 1 ? e.read(1, ptx::kU32) : e.word(0),
                          Value{}};
  e.emit(run, Role::control, {}, ins, AfterBarrier{do_nothing});
}

constexpr auto kControlOpcodes = std::to_array<Opcode>({
    {"bra", lower_branch},
    {"brx", lower_branch},
    {"exit", [](Emitter& e) { e.emit(exit_thread, Role::control); }},
    {"trap", [](Emitter& e) { e.emit(trap, Role::control); }},
    {"bar", lower_barrier},
    {"barrier", lower_barrier},
});

}  // namespace

std::span<const Opcode> control_opcodes() { return kControlOpcodes; }

}  // namespace coalcheck::simulate
