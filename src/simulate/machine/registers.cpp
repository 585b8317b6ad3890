#include "simulate/machine/registers.h"

namespace coalcheck::simulate {

Registers::Registers(const Program& program)
    : homes_(&program.homes),
      home_of_slot_(homes_->of_slot.data()),
      storage_(homes_->size_bytes / sizeof(Storage)),
      taints_(program.slot_count) {
  for (const auto& [value, bits] : program.constants) {
    if (value.width == Width::predicate) predicate(value.slot) = bits != 0 ? kAllLanes : 0;
    if (value.width == Width::word) lanes<uint32_t>(value.slot).fill(static_cast<uint32_t>(bits));
    if (value.width == Width::wide) lanes<uint64_t>(value.slot).fill(bits);
  }
}

void Registers::clear_values() {
  std::memset(bytes() + homes_->first_zeroed_bytes, 0, homes_->end_zeroed_bytes - homes_->first_zeroed_bytes);
}

void Registers::clear_taint() {
  std::memset(static_cast<void*>(taints_.data()), 0, taints_.size() * sizeof(Taint));
}

void Registers::restore(Value value, Registers& saved, LaneMask active) {
  if (value.width == Width::predicate) write_predicate(value.slot, saved.predicate(value.slot), active);
  if (value.width == Width::word) write(value.slot, saved.lanes<uint32_t>(value.slot), active);
  if (value.width == Width::wide) write(value.slot, saved.lanes<uint64_t>(value.slot), active);
  taint(value.slot).assign(active, saved.taint(value.slot));
}

}  // namespace coalcheck::simulate
