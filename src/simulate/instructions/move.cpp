// Moves between registers, and between an address in a state space and a generic one.
#include "simulate/instructions/opcodes.h"
#include "simulate/instructions/packing.h"
#include "simulate/machine/address_space.h"

namespace coalcheck::simulate {
namespace {

bool lies_in(uint64_t address, uint32_t first_region, uint32_t last_region) {
  return region_of(address) >= first_region && region_of(address) <= last_region;
}

bool is_own_shared(uint64_t address, uint32_t rank) {
  const uint64_t part = (address - region_address(kSharedWindow)) / kPeerBytes;
  return part == 0 || part == rank + 1;
}

// Triton 3.9 takes a parameter's address through a register of 32 bits, which keeps only its offset.
uint64_t in_parameters(uint64_t address) { return region_address(kParameterRegion) + (address & UINT32_MAX); }

void lower_move(Emitter& e) {
  const size_t vector_size = e.instruction.vector_size();
  e.ignore({"v2", "v4"});
  const ptx::Type type = e.type();
  const size_t targets = Emitter::parts(e.operand(0)).size();
  const size_t sources = Emitter::parts(e.operand(1)).size();
  if (targets == 0 || sources == 0) throw Unsupported{"an operand is empty"};
  if (vector_size > 1 || type.bits() > 64) {
    return e.write_all(e.operand(0), e.read_all(e.operand(1), type));
  }
  if (sources > 1) {
    const auto bits = static_cast<uint8_t>(type.bits() / sources);
    return e.write(0, pack(e, e.read_all(e.operand(1), {ptx::Type::Kind::bits, bits}), bits));
  }
  const Value whole = e.read_all(e.operand(1), type)[0];
  if (targets == 1) return e.write(0, whole);
  const auto bits = static_cast<uint8_t>(type.bits() / targets);
  std::vector<Value> fields(targets);
  for (uint32_t n = 0; n < targets; ++n) fields[n] = field_of(e, whole, n, bits);
  e.write_all(e.operand(0), fields);
}

// Addresses in global and constant space are generic already.
void lower_convert_address(Emitter& e) {
  const bool to_space = e.has("to");
  const ptx::StateSpace space = e.space();
  const Value address = e.read(1, e.type());
  const bool local = space == ptx::StateSpace::local ||
                     (space == ptx::StateSpace::parameter && !e.context.function.is_kernel);
  if (space == ptx::StateSpace::parameter && !local && !to_space) {
    return e.write(0, e.compute<in_parameters>(address));
  }
  if (space != ptx::StateSpace::shared && !local) return e.write(0, address);
  const uint64_t window = region_address(local ? kLocalWindow : kSharedWindow);
  e.write(0, e.displaced(address, to_space ? 0 - window : window));
}

void lower_is_in_space(Emitter& e) {
  std::pair<uint32_t, uint32_t> regions;
  const ptx::StateSpace space = e.space();
  if (space == ptx::StateSpace::shared && !e.instruction.has("shared::cluster")) {
    return e.write(0, e.compute<is_own_shared>(e.read(1, ptx::kU64), e.builder.special("%cluster_ctarank")));
  }
  switch (space) {
    case ptx::StateSpace::shared: regions = {kSharedWindow, kSharedWindow}; break;
    case ptx::StateSpace::local: regions = {kLocalWindow, kLocalWindow}; break;
    case ptx::StateSpace::parameter: regions = {kParameterRegion, kParameterRegion}; break;
    case ptx::StateSpace::global: regions = {kParameterRegion, UINT32_MAX}; break;
    default: throw Unsupported{"constant memory is not told from global memory"};
  }
  e.write(0, e.compute<lies_in>(e.read(1, ptx::kU64), e.word(regions.first), e.word(regions.second)));
}

constexpr auto kMoveOpcodes = std::to_array<Opcode>({
    {"mov", lower_move},
    {"cvta", lower_convert_address},
    {"isspacep", lower_is_in_space},
});

}  // namespace

std::span<const Opcode> move_opcodes() { return kMoveOpcodes; }

}  // namespace coalcheck::simulate
