#include "timing/warp_clock.h"

#include "timing/instruction_cost.h"

namespace coalcheck::timing {
namespace {

// In latencies of a simple instruction, which is four cycles.
constexpr float kIssueTime = 0.25F;
constexpr float kBranchTime = 3;

// ptxas unrolls a short counted loop once more, which lets the loads of that many iterations start together.
constexpr uint32_t kShortLoopOps = 40;
constexpr uint32_t kUnrolling = 4;

}  // namespace

WarpClock::WarpClock(const simulate::Program& program, uint32_t load_registers)
    : load_registers_(load_registers), ready_(program.slot_count) {
  for (const auto& special : program.specials) {
    ready_[special.slot].varies = special.varies_by_lane;
    ready_[special.slot].follows_block = special.varies_by_block;
  }
}

void WarpClock::execute(const simulate::MicroOp& op, uint32_t op_index, float instructions, float latency) {
  op_ = &op;
  Moment start{floor_.round, floor_.time};
  const auto await = [&](simulate::Slot slot) {
    const Moment& input = ready_[slot];
    start = {std::max(start.round, input.round), std::max(start.time, input.time),
             start.from_load || input.from_load, start.varies || input.varies,
             start.follows_block || input.follows_block};
  };
  await(op.guard);
  std::ranges::for_each(op.ins, await);
  start_ = start;
  issued_ += instructions * kIssueTime;
  // A move costs nothing, so it doesn't make the warp wait either.
  if (instructions != 0 || op.role != simulate::Role::compute) {
    latest_ = {std::max(latest_.round, start.round), std::max(latest_.time, start.time)};
  }
  start.time += latency;
  for (const simulate::Slot slot : op.outs) ready_[slot] = start;
  if (op.role == simulate::Role::control && instructions != 0) pass_branch(op_index);
}

void WarpClock::pass_branch(uint32_t op_index) {
  const bool short_loop = op_->targets.size() == 1 && op_index - op_->targets.front() < kShortLoopOps;
  if (short_loop && !start_.from_load && ++iterations_ % kUnrolling != 0) return;
  floor_ = {std::max(floor_.round, latest_.round), chain() + kBranchTime};
  issued_ = 0;
}

uint32_t WarpClock::load(bool local, uint32_t width_bytes, bool read_only) {
  uint32_t round = std::max(start_.round, read_only ? 0 : last_store_rounds_[local ? 1 : 0]) + 1;
  if (round > rounds_) registers_in_flight_ = 0;
  // Local memory was mostly written just before, so its loads free their registers soon.
  const uint32_t registers = local || op_->outs.empty() ? 0 : (width_bytes + 3) / 4;
  registers_in_flight_ += registers;
  if (registers_in_flight_ > load_registers_) {
    floor_.round = std::max(floor_.round, rounds_);
    round = std::max(round, rounds_ + 1);
    registers_in_flight_ = registers;
  }
  rounds_ = std::max(rounds_, round);
  for (const simulate::Slot slot : op_->outs) {
    ready_[slot].round = round;
    ready_[slot].from_load = true;
  }
  return round;
}

uint32_t WarpClock::store(bool local) {
  issued_ += kIssueTime;
  uint32_t& last = last_store_rounds_[local ? 1 : 0];
  last = std::max(last, start_.round);
  return start_.round;
}

uint32_t WarpClock::update(uint32_t store_round) {
  for (const simulate::Slot slot : op_->outs) ready_[slot] = {store_round + 1, start_.time, true, true, true};
  return store_round + 1;
}

void WarpClock::use_shared(Op op) {
  issued_ += kIssueTime;
  const float time = std::max(start_.time, last_shared_store_time_);
  if (op != Op::load) last_shared_store_time_ = time;
  for (const simulate::Slot slot : op_->outs) {
    ready_[slot].time = time + kSharedLatency;
    ready_[slot].from_load = ready_[slot].follows_block = true;
  }
}

void WarpClock::wait_for_copies(uint32_t groups_left) {
  if (++waits_ % (groups_left + 1) == 0) floor_.round = std::max(floor_.round, rounds_);
}

}  // namespace coalcheck::timing
