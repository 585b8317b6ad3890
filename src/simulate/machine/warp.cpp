#include "simulate/machine/warp.h"

#include <utility>

#include "simulate/machine/block.h"
#include "simulate/machine/taint_steps.h"
#include "simulate/over_limit.h"
#include "types/names.h"

namespace coalcheck::simulate {
namespace {

constexpr uint32_t kStallsBeforeGivingWay = 4;
constexpr uint32_t kStepsBesidePeers = 127;
constexpr int kPassBits = 56;             // No warp's `pass` counts this far.
constexpr uint64_t kStepsPerStall = 100;  // Per spin, so that an endless wait soon hits the limit.

}  // namespace

Warp::Warp(Block& owner, uint32_t index_in_block)
    : block(owner),
      index(index_in_block),
      routes(owner.routes.data()),
      pass(uint64_t{index_in_block} << kPassBits),
      registers(owner.program),
      first_untracked_(owner.options.host != nullptr ? Tracking::steering
                       : owner.ordered               ? Tracking::never
                                                     : Tracking::everything),
      threads_(kAllLanes >> (kWarpSize - std::min<uint64_t>(kWarpSize, block.launch.block.volume() -
                                                                           uint64_t{index} * kWarpSize))) {
  const Routine& kernel = block.program.routines.at(block.program.kernel);
  entry_ = kernel.entry;
  if (kernel.frame_bytes != 0 || block.program.routines.size() > 1) frame_bytes_ = kernel.frame_bytes;
  for (const auto& [variable, slot] : block.program.variable_addresses) {
    registers.lanes<uint64_t>(slot).fill(
        block.memory.address_of(block.memory.variable_region(block.program.module, variable)));
  }
}

// Sets the registers that are the same in every block.
void Warp::prepare() {
  ThreadPosition at = block.origin;
  at.warp = index;
  for (at.lane = 0; at.lane < kWarpSize; ++at.lane) {
    at.thread = block.launch.block.coordinates(uint64_t{index} * kWarpSize + at.lane);
    for (const Program::Special& special : block.program.specials) {
      const bool exists = !special.varies_by_lane || (threads_ >> at.lane & 1) != 0;
      registers.lanes<uint32_t>(special.slot)[at.lane] = exists ? special.read(at) : 0;
    }
  }
  for (const MicroOp& op : block.program.ops) {
    if (op.elision == Elision::hoisted) op.run(*this, op, kAllLanes);
  }
}

void Warp::start() {
  if (!std::exchange(is_prepared_, true)) prepare();
  registers.clear_values();
  if (first_untracked_ != Tracking::steering) registers.clear_taint();
  for (const auto& [home, value] : block.coordinates) registers.lanes<uint32_t>(home).fill(value);
  if (frame_bytes_) {
    for (Scratch& memory : local) memory.reset(*frame_bytes_);
    least_local_bytes = *frame_bytes_;
  }
  paths.start(entry_, threads_);
  polls_ = previous_polls_ = stalls_ = 0;
  cluster_arrivals = 0;
  at_barrier_ = false;
  steps_beside_peers_.reset();
}

template <bool Announced>
uint64_t Warp::execute(uint64_t max_steps) {
  const MicroOp* ops = block.program.ops.data();
  const MicroOp* const* kept_ops = block.program.kept_ops.data();
  const uint32_t* kept_before = block.program.kept_before.data();
  Path& path = paths.current;
  uint64_t steps = 0;
  for (; path.lanes != 0 && steps < max_steps; ++steps) {
    LaneMask active = path.lanes;
    ++pass;
    if constexpr (!Announced) {
      const auto straight = static_cast<uint32_t>(std::min<uint64_t>(
          ops[path.pc].straight_ops[static_cast<size_t>(first_untracked_)], max_steps - steps - 1));
      const MicroOp* const* next = kept_ops + kept_before[path.pc];
      path.pc += straight;
      steps += straight;
#pragma GCC unroll 1
      for (const auto* const end = kept_ops + kept_before[path.pc]; next != end; ++next) {
        (*next)->run(*this, **next, active);
      }
    }
    const MicroOp& op = ops[path.pc++];
    if (op.guard != kAlways) {
      active &= registers.predicate(op.guard) ^ op.guard_flip;
      if (op.role != Role::compute) steer(op, registers.taint(op.guard).within(path.lanes));
    }
    if constexpr (Announced) {
      for (Observer* observer : block.op_observers) {
        if (op.role != Role::taint) observer->executing({index, path.pc - 1, op, active});
      }
    }
    if (tracks(op) && op.role <= Role::exchange) propagate_taint(op, active, active);
    if (active != 0) op.run(*this, op, active);
  }
  return steps;
}

void Warp::propagate_taint(const MicroOp& op, LaneMask active, LaneMask senders) {
  Taint taint;
  for (const Slot in : op.ins) taint = taint | registers.taint(in).within(senders);
  if (op.role == Role::exchange && taint.lanes != 0) taint.lanes = active;
  if ((taint.lanes & active) != 0) taint.step = step_of_result(registers, op, active);
  const Taint guard = registers.taint(op.guard).within(paths.current.lanes).varied();
  for (const Slot out : op.outs) {
    registers.taint(out).assign(active, taint);
    registers.taint(out) = registers.taint(out) | guard;
  }
}

void Warp::note_branch(const MicroOp& op, Taint taint) {
  block.branch_sources |= taint.sources;
  block.steered_by(taint.sources);
  if ((taint.sources & kMissingData) != 0) {
    block.log.steered_by_missing_data[&op - block.program.ops.data()] = 1;
  }
  if (op.role == Role::control && !op.outs.empty()) {
    registers.taint(op.outs[0]) = registers.taint(op.outs[0]) | taint;
  }
}

bool Warp::run() {
  if (at_barrier_ || finished()) return false;
  polled_region = nullptr;
  stalled_ = false;
  uint64_t steps = 0;
  const uint64_t turn = block.options.steps_per_turn;
  while (steps < turn && !stalled_ && (paths.current.lanes != 0 || (!paths.parked().empty() && schedule()))) {
    last_path_ = {paths.current.pc, paths.current.lanes};
    const uint64_t most = std::min(turn - steps, steps_before_peers());
    if (most == 0) {
      steps_beside_peers_.reset();
      block.spend(*this, steps);
      return true;
    }
    const uint64_t done = block.op_observers.empty() ? execute<false>(most) : execute<true>(most);
    steps += done;
    block.executed += done;
    if (steps_beside_peers_) *steps_beside_peers_ -= done;
  }
  if (paths.current.lanes != 0) {
    last_path_ = {paths.current.pc, paths.current.lanes};
    paths.yield();
  }
  block.spend(*this, steps + (stalled_ ? kStepsPerStall : 0));
  return steps != 0;
}

// A GPU's warps leave a barrier together, and many racy programs rely on every warp loading from shared
// memory before any stores to it. So in a whole program, a warp's first turn after a barrier is short, and
// ends before any store to shared memory.
uint64_t Warp::steps_before_peers() const {
  if (!steps_beside_peers_) return UINT64_MAX;
  return std::min<uint64_t>(*steps_beside_peers_,
                            block.program.ops[paths.current.pc].ops_before_shared_store);
}

bool Warp::schedule() {
  while (!paths.resume()) {
    if (paths.parked().empty()) return false;
    if (complete_collective() || paths.give_way()) continue;
    const Path& first = paths.parked().front();
    for (const Path& path : paths.parked()) {
      if (path.state == Path::State::at_barrier && path.awaited == first.awaited) continue;
      fault(op_before(path), *EachLane{path.lanes},
            "waits for lanes of its warp that are waiting elsewhere: a deadlock");
    }
    at_barrier_ = true;
    block.arrive(*this, op_before(first), first.lanes, first.awaited);
    if (at_barrier_) return false;
  }
  return true;
}

void Warp::gather(Warp& warp, const MicroOp& op, LaneMask active) {
  const Lanes<uint32_t>& named = warp.registers.lanes<uint32_t>(op.ins[0]);
  LaneMask awaited = 0;
  for (const uint32_t lane : EachLane{active == kAllLanes ? 0 : active}) awaited |= named[lane];
  // Lanes of this path that are predicated off count as arrived, though they take no part.
  if ((awaited & warp.paths.live_lanes() & ~warp.paths.current.lanes) != 0) {
    return warp.paths.park(active, Path::State::at_collective, awaited);
  }
  warp.members_ = active;
  op.detail<Collective>().body(warp, op, active);
}

bool Warp::complete_collective() {
  LaneMask arrived = 0;
  for (const Path& path : paths.parked()) {
    arrived |= path.state == Path::State::at_collective ? path.lanes : 0;
  }
  const LaneMask absent = paths.live_lanes() & ~arrived;
  const auto complete = [&](const Path& path) {
    return path.state == Path::State::at_collective && (path.awaited & absent) == 0;
  };
  members_ = 0;
  for (const Path& path : paths.parked()) members_ |= complete(path) ? path.lanes : 0;
  for (Path& path : paths.parked()) {
    if (!complete(path)) continue;
    const MicroOp& op = op_before(path);
    if (tracks(op)) propagate_taint(op, path.lanes, members_);
    op.detail<Collective>().body(*this, op, path.lanes);
    path.state = Path::State::ready;
  }
  return members_ != 0;
}

void Warp::leave_barrier(Handler finish) {
  for (Path& path : paths.parked()) {
    finish(*this, op_before(path), path.lanes);
    path.state = Path::State::ready;
  }
  at_barrier_ = false;
  if (block.options.host != nullptr) steps_beside_peers_ = kStepsBesidePeers;
}

void Warp::check_for_stall() {
  const uint64_t polls = std::exchange(polls_, 0);
  if (polls != std::exchange(previous_polls_, polls)) return;
  stalled_ = true;
  last_path_ = {paths.current.pc, paths.current.lanes};
  paths.yield();
  // The lanes that can end the wait may be the ones held up at the loop's join.
  if (++stalls_ % kStallsBeforeGivingWay == 0) paths.give_way();
}

const MicroOp& Warp::op_before(const Path& path) const { return block.program.ops[path.pc - 1]; }

Error Warp::error(const MicroOp& op, uint32_t lane, const std::string& what, ExitCode code) const {
  const Place& place = block.program.places[op.place];
  const std::string where =
      place.source.line != 0 ? to_string(place.source)
                             : fmt::format("{}:{}", block.program.module->name, place.instruction->ptx_line);
  const Dim3 thread = block.launch.block.coordinates(uint64_t{index} * kWarpSize + lane);
  return Error(code, fmt::format("{}: thread {} of block {} {}{}", where, to_string(thread),
                                 to_string(block.position), what, block.missing_data_hint(code)));
}

void Warp::fault(const MicroOp& op, uint32_t lane, const std::string& what, ExitCode code) const {
  throw error(op, lane, what, code);
}

void Warp::fault_endless() const {
  throw OverLimit(
      error(block.program.ops[last_path_.pc], *EachLane{last_path_.lanes},
            fmt::format("is in a loop that seems endless: its block has run {} instructions{}",
                        block.options.max_steps,
                        block.options.host == nullptr ? ". If it does end, raise --max-steps" : ""),
            ExitCode::bad_input));
}

Error Warp::waiting(const std::string& writer, const std::string& why) const {
  return error(block.program.ops[last_path_.pc], *EachLane{last_path_.lanes},
               fmt::format("waits for {} to write '{}'{}", writer, polled_region->buffer.name, why),
               ExitCode::cannot_measure);
}

}  // namespace coalcheck::simulate
