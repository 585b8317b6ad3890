#include "timing/load_order.h"

namespace coalcheck::timing {
namespace {

// ptxas unrolls a short counted loop once more, which lets the loads of that many iterations start together.
constexpr uint32_t kShortLoopOps = 40;
constexpr uint32_t kUnrolling = 4;

}  // namespace

LoadOrder::LoadOrder(const simulate::Program& program, uint32_t load_registers)
    : load_registers_(load_registers), ready_(program.slot_count) {
  for (const auto& special : program.specials) {
    ready_[special.slot].varies = special.varies_by_lane;
    ready_[special.slot].follows_block = special.varies_by_block;
  }
}

void LoadOrder::execute(const simulate::MicroOp& op, uint32_t op_index, bool is_free) {
  op_ = &op;
  start_ = {floor_};
  const auto await = [&](simulate::Slot slot) {
    const Moment& input = ready_[slot];
    start_ = {std::max(start_.round, input.round), start_.from_load || input.from_load,
              start_.varies || input.varies, start_.follows_block || input.follows_block};
  };
  await(op.guard);
  std::ranges::for_each(op.ins, await);
  if (!is_free || op.role != simulate::Role::compute) latest_ = std::max(latest_, start_.round);
  for (const simulate::Slot slot : op.outs) ready_[slot] = start_;
  if (op.role == simulate::Role::control && !is_free) pass_branch(op_index);
}

void LoadOrder::pass_branch(uint32_t op_index) {
  const bool short_loop = op_->targets.size() == 1 && op_index - op_->targets.front() < kShortLoopOps;
  if (!short_loop || start_.from_load || ++iterations_ % kUnrolling == 0) floor_ = std::max(floor_, latest_);
}

uint32_t LoadOrder::load(bool local, uint32_t width_bytes, bool read_only) {
  uint32_t round = std::max(start_.round, read_only ? 0 : last_store_rounds_[local ? 1 : 0]) + 1;
  if (round > rounds_) registers_in_flight_ = 0;
  // Local memory was mostly written just before, so its loads free their registers soon.
  const uint32_t registers = local || op_->outs.empty() ? 0 : (width_bytes + 3) / 4;
  registers_in_flight_ += registers;
  if (registers_in_flight_ > load_registers_) {
    floor_ = std::max(floor_, rounds_);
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

uint32_t LoadOrder::store(bool local) {
  uint32_t& last = last_store_rounds_[local ? 1 : 0];
  last = std::max(last, start_.round);
  return start_.round;
}

uint32_t LoadOrder::update(uint32_t store_round) {
  for (const simulate::Slot slot : op_->outs) ready_[slot] = {store_round + 1, true, true, true};
  return store_round + 1;
}

uint32_t LoadOrder::use_shared() {
  for (const simulate::Slot slot : op_->outs) ready_[slot].from_load = ready_[slot].follows_block = true;
  return std::max(rounds_, latest_);
}

}  // namespace coalcheck::timing
